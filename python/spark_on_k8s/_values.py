"""The types that server options take."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, TypeAlias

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
