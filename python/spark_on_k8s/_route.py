"""Where a session's calls go."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from spark_on_k8s._handle import ConnectServerHandle
from spark_on_k8s._process import Call


@dataclass(frozen=True)
class Destination:
    """A profile's fields. The last four are there if the way leads through a tunnel of ours."""

    endpoint: str
    profile: dict[str, Any] = field(repr=False)
    server: ConnectServerHandle | None = None
    ui_url: str | None = None
    tunnel: Call | None = None
    storage: dict[str, Any] | None = None

    def end(self) -> str:
        """What became of the server, once the tunnel has closed."""
        end = self.tunnel.end() if self.tunnel else ""
        return f"server {self.server.run.app_id} {end}" if self.server and end else ""
