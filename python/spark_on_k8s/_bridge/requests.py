"""Asks the executable for an operation, and raises its failure."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from spark_on_k8s._bridge.exchange import Exchange
from spark_on_k8s._bridge.process import Call
from spark_on_k8s._errors import add_outcome, error_from
from spark_on_k8s._notebook.progress import Progress


def _result(
    call: Exchange, operation: str, request: Mapping[str, object], progress: Progress
) -> dict[str, Any]:
    selection = {key: request.get(key) for key in ("kubeconfig", "context", "in_cluster")}
    try:
        answer = call.wait(progress)
    except BaseException as cause:
        add_outcome(cause, call.answer, operation, selection)
        raise
    if answer["event"] == "error":
        raise error_from(answer, operation, selection)
    return answer


def ask(
    operation: str,
    request: Mapping[str, object],
    progress: Progress | None = None,
    tunnel: Call | None = None,
) -> dict[str, Any]:
    """The process of `tunnel` answers if it is there, and otherwise a new one."""
    guest = tunnel.admit(operation, request) if tunnel else None
    return _result(guest or Call(operation, request), operation, request, progress or Progress())


def hold(operation: str, request: Mapping[str, object], progress: Progress) -> tuple[Call, dict[str, Any]]:
    """Opens a tunnel, which lasts until it is closed, its server stops, or this process ends."""
    call = Call(operation, request, lasting=True)
    return call, _result(call, operation, request, progress)
