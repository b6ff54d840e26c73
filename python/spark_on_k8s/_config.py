"""A server's settings. The executable checks them, so no rule is repeated here."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

from spark_on_k8s._bridge import ask

if TYPE_CHECKING:
    from datetime import timedelta

Cpu: TypeAlias = "int | float | str"
"""Cores, or a quantity such as "500m"."""
Size: TypeAlias = "int | str"
"""MiB, or a size such as "4g"."""
Time: TypeAlias = "int | str | timedelta"
"""Seconds, or a time such as "30m"."""
Scalar: TypeAlias = "str | int | float | bool"
Toleration: TypeAlias = "Mapping[str, object] | str"
"""As Kubernetes has it, or KEY[=VALUE][:EFFECT]."""
PodPatch: TypeAlias = "Mapping[str, object] | str | os.PathLike[str]"
"""A strategic merge patch, or the path of one."""


class _Default(int):
    """A value that the user did not give, and that is not compared with a running server's."""


@dataclass(frozen=True)
class PodResources:
    cpu: Cpu = field(default=_Default(1))
    memory: Size = field(default=_Default(1024))
    memory_overhead: Size = field(default=_Default(512))

    def _given(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if not isinstance(value, _Default)}


@dataclass(frozen=True)
class ExecutorInstances:
    """`initial` executors (2 if not given). With `min` or `max`, their number follows the load."""

    min: int | None = None
    max: int | None = None
    initial: int | None = None
    _: KW_ONLY
    executor_allocation_ratio: float | None = None
    scheduler_backlog_timeout: Time | None = None
    sustained_scheduler_backlog_timeout: Time | None = None
    idle_timeout: Time | None = None

    def _given(self) -> dict[str, object]:
        return vars(self)


@dataclass(frozen=True, repr=False)
class ConnectServerConfig:
    """Everything about a new server. Invalid settings raise ValueError here, before any request."""

    image: str
    server_jar: str | None = None
    namespace: str | None = None
    service_account: str = "spark"
    _: KW_ONLY
    app_name: str = "spark-connect"
    executor_service_account: str | None = None
    port: int = 15002
    image_pull_policy: str = "IfNotPresent"
    image_pull_secrets: Sequence[str] = ()
    spark_conf: Mapping[str, Scalar] = field(default_factory=dict)
    packages: Sequence[str] = ()

    access: str = "tunnel"
    token_from_secret: str | None = None
    run_as_user: int | None = None
    max_runtime: Time | None = None
    idle_timeout: Time | None = None

    driver_resources: PodResources = field(default_factory=PodResources)
    driver_cpu_limit: Cpu | None = None
    driver_scratch: Size | None = None
    executor_resources: PodResources = field(default_factory=PodResources)
    executor_cpu_limit: Cpu | None = None
    executor_scratch: Size | None = None
    executor_gpus: int | None = None
    task_gpus: float | None = None
    gpu_vendor: str = "nvidia.com"
    executor_instances: ExecutorInstances = field(default_factory=ExecutorInstances)

    volumes: Sequence[str] = ()
    warehouse: str | None = None
    image_warehouse: bool = False
    allow_local_writes: bool = False
    env: Mapping[str, Scalar] = field(default_factory=dict)
    driver_env_from_secrets: Mapping[str, str] = field(default_factory=dict)
    executor_env_from_secrets: Mapping[str, str] = field(default_factory=dict)

    driver_node_selector: Mapping[str, str] = field(default_factory=dict)
    executor_node_selector: Mapping[str, str] = field(default_factory=dict)
    driver_tolerations: Sequence[Toleration] = ()
    executor_tolerations: Sequence[Toleration] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    annotations: Mapping[str, str] = field(default_factory=dict)
    driver_pod_patch: PodPatch | None = None
    executor_pod_patch: PodPatch | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "_shown", ask("validate", self._request())["shown"])

    def _request(self) -> dict[str, Any]:
        options = {each.name: getattr(self, each.name) for each in fields(self)}
        return {"source": type(self).__name__, "options": options}

    def __repr__(self) -> str:
        """The settings that differ from the defaults, with credentials hidden."""
        shown = vars(self).get("_shown", {})
        listed = [
            f"{each.name}={shown[each.name]!r}"
            for each in fields(self)
            if shown.get(each.name) and getattr(self, each.name) != each.default
        ]
        return f"{type(self).__name__}({', '.join(listed)})"


class ServerOptions(TypedDict, total=False):
    """The server keywords of `session()`: the fields above, and short forms of the nested ones."""

    image: str
    server_jar: str | None
    namespace: str | None
    service_account: str
    app_name: str
    executor_service_account: str | None
    port: int
    image_pull_policy: str
    image_pull_secrets: Sequence[str]
    spark_conf: Mapping[str, Scalar]
    packages: Sequence[str]

    access: str
    token_from_secret: str | None
    run_as_user: int | None
    max_runtime: Time | None
    idle_timeout: Time | None

    driver_resources: PodResources
    driver_cpu: Cpu
    driver_memory: Size
    driver_memory_overhead: Size
    driver_cpu_limit: Cpu | None
    driver_scratch: Size | None
    executor_resources: PodResources
    executor_cpu: int
    executor_memory: Size
    executor_memory_overhead: Size
    executor_cpu_limit: Cpu | None
    executor_scratch: Size | None
    executor_gpus: int | None
    task_gpus: float | None
    gpu_vendor: str

    executor_instances: ExecutorInstances
    executors: int
    min_executors: int
    max_executors: int
    executor_idle_timeout: Time
    executor_allocation_ratio: float
    scheduler_backlog_timeout: Time
    sustained_scheduler_backlog_timeout: Time

    volumes: Sequence[str]
    warehouse: str | None
    image_warehouse: bool
    allow_local_writes: bool
    env: Mapping[str, Scalar]
    driver_env_from_secrets: Mapping[str, str]
    executor_env_from_secrets: Mapping[str, str]

    driver_node_selector: Mapping[str, str]
    executor_node_selector: Mapping[str, str]
    driver_tolerations: Sequence[Toleration]
    executor_tolerations: Sequence[Toleration]
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    driver_pod_patch: PodPatch | None
    executor_pod_patch: PodPatch | None
