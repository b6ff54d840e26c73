"""A driver's identity."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

__all__ = ["RunHandle"]


@dataclass(frozen=True)
class RunHandle:
    """A driver pod."""

    namespace: str
    app_id: str
    driver_pod: str
    driver_uid: str | None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
