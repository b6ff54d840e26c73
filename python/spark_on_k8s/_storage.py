"""A session's way to its server's storage, and to that session's settings."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Protocol

from pyspark.sql.connect.client.core import SparkConnectClient
from pyspark.sql.connect.conf import RuntimeConf
from pyspark.sql.connect.proto import ConfigRequest

from spark_on_k8s._bridge import ask
from spark_on_k8s._errors import ConnectError
from spark_on_k8s._process import Secret
from spark_on_k8s._progress import choose_progress
from spark_on_k8s._route import Destination


class Route(Protocol):
    destination: Destination
    max_transfer: str | None
    shows_progress: bool

    def end(self) -> str: ...


class ServerStorage:
    def __init__(self, client: SparkConnectClient, route: Route) -> None:
        self._client, self._route = client, route

    @cached_property
    def _secret(self) -> str | None:
        if not self._route.destination.storage:
            return None
        wanted = ConfigRequest.GetOption(keys=["spark.sparkOnK8s.storageSecret"])
        ((_, secret),) = self._client.config(ConfigRequest.Operation(get_option=wanted)).pairs
        return Secret(secret) if secret else None

    @property
    def is_open(self) -> bool:
        """False for a server that has no storage, or one that was reached by its address alone."""
        return bool(self._secret)

    def ask(self, operation: str, **request: object) -> dict[str, Any]:
        route = self._route
        if end := route.end():
            raise ConnectError(end)
        storage = {**(route.destination.storage or {}), "secret": self._secret}
        request.update(storage=storage, max_transfer=route.max_transfer)
        return ask(operation, request, choose_progress(route.shows_progress))

    def setting(self, key: str) -> str:
        """Empty unless someone has set it."""
        return RuntimeConf(self._client).get(key, None) or ""

    def setting_or_default(self, key: str) -> str:
        return str(self._client.get_configs(key)[0])

    def configure(self, settings: Mapping[str, str]) -> None:
        for key, value in settings.items():
            RuntimeConf(self._client).set(key, value)
