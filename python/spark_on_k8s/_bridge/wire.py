"""Requests and events as lines of JSON."""

from __future__ import annotations

import contextlib
import json
import operator
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any, SupportsIndex


class Secret(str):
    """Text with a token in it. Tracebacks that list variables show its repr, which is blank."""

    def __repr__(self) -> str:
        return "'<redacted>'"


def _encode(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "total_seconds"):
        return round(value.total_seconds())
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, SupportsIndex):
        return operator.index(value)
    if isinstance(value, Sequence | Set) and not isinstance(value, bytes):
        return sorted(value) if isinstance(value, Set) else list(value)
    if hasattr(value, "_given"):
        return value._given()
    raise ValueError(
        f"a {type(value).__name__} is no value for an option; use text, numbers, lists and dicts"
    )


def _decode(fields: dict[str, Any]) -> object:
    return Secret(fields["$secret"]) if fields.keys() == {"$secret"} else fields


def request_line(operation: str, request: Mapping[str, object]) -> Secret:
    return Secret(json.dumps({**request, "operation": operation}, default=_encode, allow_nan=False) + "\n")


def events_in(lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    for line in lines:
        with contextlib.suppress(ValueError):  # cut short by a full pipe or a kill
            yield json.loads(line, object_hook=_decode)
