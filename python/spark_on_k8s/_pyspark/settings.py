"""A session's settings on its server."""

from __future__ import annotations

from pyspark.sql.connect.client.core import SparkConnectClient
from pyspark.sql.connect.conf import RuntimeConf
from pyspark.sql.connect.proto import ConfigRequest

from spark_on_k8s._protocol import Setting


class Settings:
    def __init__(self, client: SparkConnectClient) -> None:
        self._client = client

    def given(self, key: str) -> str:
        """Empty unless someone has set it."""
        return RuntimeConf(self._client).get(key, None) or ""

    def in_effect(self, key: str) -> str:
        """Spark's default unless someone has set it."""
        return str(self._client.get_configs(key)[0])

    def from_extension(self, key: str) -> str:
        """For a key that the extension answers itself, which it does for this kind of request only."""
        # That answer names no session, and PySpark holds every answer to the name in the first.
        if self._client._server_session_id is None:
            self.given(Setting.EXTENSION)
        wanted = ConfigRequest.GetOption(keys=[key])
        ((_, value),) = self._client.config(ConfigRequest.Operation(get_option=wanted)).pairs
        return value or ""

    def set(self, key: str, value: str) -> None:
        RuntimeConf(self._client).set(key, value)
