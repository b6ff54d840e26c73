"""A server's settings. The executable checks them, so no rule is repeated here."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

from spark_on_k8s._bridge.requests import ask
from spark_on_k8s._options import ConfigFields


@dataclass(frozen=True, repr=False)
class ConnectServerConfig(ConfigFields):
    """Everything about a new server. Invalid settings raise ValueError here, before any request."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "_shown", ask("validate", self._request())["shown"])

    def _request(self) -> dict[str, Any]:
        options = {each.name: getattr(self, each.name) for each in fields(self)}
        # What was left as it is must not hide the user's defaults.yaml.
        options |= {each.name: None for each in fields(self) if options[each.name] is each.default}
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
