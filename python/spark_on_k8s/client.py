"""The client for a server's life cycle: plan, create, wait, observe and delete."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from spark_on_k8s._bridge.caller import local_python
from spark_on_k8s._bridge.requests import ask, hold
from spark_on_k8s._config import ConnectServerConfig
from spark_on_k8s._handle import ConnectServerHandle
from spark_on_k8s._notebook.progress import Progress, choose_progress
from spark_on_k8s._reports import ApplicationPlan, Deletion, Diagnosis, ListedServer, Observation, Readiness
from spark_on_k8s._values import ExecutorInstances, PodResources
from spark_on_k8s.connect import ConnectProfile, TunnelProfile
from spark_on_k8s.k8s.sync_client import KubernetesClientManager
from spark_on_k8s.utils.run import RunHandle

__all__ = [
    "ApplicationPlan",
    "Deletion",
    "Diagnosis",
    "ExecutorInstances",
    "ListedServer",
    "Observation",
    "PodResources",
    "Readiness",
    "RunHandle",
    "SparkOnK8S",
]


class SparkOnK8S:
    """Works on one cluster: that of `kubeconfig` and `context`, else the one that the environment selects.

    A `k8s_client_manager` makes that choice in their place.
    Each `timeout` is in seconds, and defaults to the command line's.
    """

    def __init__(
        self,
        *,
        kubeconfig: str | os.PathLike[str] | None = None,
        context: str | None = None,
        k8s_client_manager: KubernetesClientManager | None = None,
    ) -> None:
        if k8s_client_manager is None:
            k8s_client_manager = KubernetesClientManager(kubeconfig, context)
        elif not isinstance(k8s_client_manager, KubernetesClientManager):
            raise TypeError(
                "k8s_client_manager must be a KubernetesClientManager, "
                f"not a {type(k8s_client_manager).__name__}"
            )
        elif kubeconfig is not None or context is not None:
            raise ValueError("k8s_client_manager chooses the cluster, so leave out kubeconfig and context")
        self._manager = k8s_client_manager
        self._selection: dict[str, Any] = {
            "kubeconfig": k8s_client_manager.config_file or None,
            "context": k8s_client_manager.context,
            "in_cluster": k8s_client_manager.in_cluster,
        }

    def __repr__(self) -> str:
        if self._manager.in_cluster is not None:
            return f"SparkOnK8S(k8s_client_manager={self._manager!r})"
        return (
            f"SparkOnK8S({', '.join(f'{key}={value!r}' for key, value in self._selection.items() if value)})"
        )

    def _about(self, server: ConnectServerHandle, **more: object) -> dict[str, Any]:
        if not isinstance(server, ConnectServerHandle):
            raise TypeError(
                f"server must be a ConnectServerHandle, not a {type(server).__name__}; "
                "ConnectServerHandle.from_dict() restores a saved one"
            )
        return {**self._selection, "server": server._seen_in(self._selection, ask).to_dict(), **more}

    def plan_connect_server(self, config: ConnectServerConfig) -> ApplicationPlan:
        """What `create_connect_server` would request. It makes no connection."""
        views = ask("plan", {**self._selection, **config._request()})
        raw, redacted = views["raw"]["plan"], views["redacted"]
        return ApplicationPlan(
            namespace=raw["namespace"],
            app_id=raw["app_id"],
            driver_pod=raw["driver_pod"],
            pod_settings=redacted["pod_settings"],
            resources=raw["resources"],
            _redacted=redacted["plan"],
        )

    def create_connect_server(
        self, config: ConnectServerConfig, *, timeout: float | None = None
    ) -> ConnectServerHandle:
        """Returns once Kubernetes has accepted the server, which is then still starting."""
        created = ask("create", {**self._selection, **config._request(), "timeout": timeout})
        return ConnectServerHandle._trusted(created["server"])._seen_in(self._selection, ask)

    def wait_connect_server_ready(
        self,
        server: ConnectServerHandle,
        profile: ConnectProfile | None = None,
        timeout: float | None = None,
        *,
        token_env: str | None = None,
        progress: bool = False,
    ) -> Readiness:
        """Waits until an executor of this very server answers, through `profile` or a tunnel of its own."""
        if profile is not None and not isinstance(profile, ConnectProfile):
            raise TypeError(f"profile must be a ConnectProfile or None, not a {type(profile).__name__}")
        request = self._about(
            server, profile=profile, timeout=timeout, token_env=token_env, python=local_python()
        )
        return Readiness(ask("wait", request, choose_progress(progress))["observation"])

    def connect_server_status(
        self, server: ConnectServerHandle, *, timeout: float | None = None
    ) -> Observation:
        """Asks Kubernetes only, and runs no query."""
        return Observation(ask("status", self._about(server, timeout=timeout))["observation"])

    def delete_connect_server(
        self, server: ConnectServerHandle, *, wait: bool = False, timeout: float | None = None
    ) -> Deletion:
        """Deletes exactly this server, or nothing. With `wait`, returns when all of it is gone."""
        return Deletion(ask("delete", self._about(server, wait=bool(wait), timeout=timeout))["deletion"])

    def list_connect_servers(
        self,
        namespace: str | None = None,
        *,
        all_namespaces: bool = False,
        wide: bool = False,
        timeout: float | None = None,
    ) -> list[ListedServer]:
        """Everyone's servers, oldest first. `wide` adds their executors and what they request."""
        request = {
            "namespace": namespace,
            "all_namespaces": bool(all_namespaces),
            "wide": bool(wide),
            "timeout": timeout,
        }
        return [ListedServer(item) for item in ask("list", {**self._selection, **request})["items"]]

    def diagnose_app(
        self, namespace: str | None = None, app_id: str | None = None, *, timeout: float | None = None
    ) -> Diagnosis:
        """Says why a server does not work, from its pods, their events and the driver's log."""
        if app_id is None:
            raise TypeError("diagnose_app() needs app_id")
        request = {"namespace": namespace, "app_id": app_id, "timeout": timeout}
        return Diagnosis(ask("diagnose", {**self._selection, **request})["report"])

    @contextmanager
    def tunnel(
        self,
        server: ConnectServerHandle,
        *,
        local_port: int | None = None,
        share_tunnel: bool = False,
        token_env: str | None = None,
        timeout: float | None = None,
    ) -> Iterator[TunnelProfile]:
        """Holds a way to the server open, and yields its profile. It does not wait for Spark to start."""
        request = self._about(server, local_port=local_port, token_env=token_env, timeout=timeout)
        request["share_tunnel"] = bool(share_tunnel)
        tunnel, link = hold("tunnel", request, Progress())
        try:
            yield TunnelProfile._through(tunnel, link, server)
        finally:
            tunnel.close()
