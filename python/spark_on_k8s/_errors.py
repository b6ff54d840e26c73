"""The exceptions, and how the executable's failures become them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from spark_on_k8s._handle import ConnectServerHandle
from spark_on_k8s._reports import Cleanup, Deletion, Report
from spark_on_k8s.utils.run import RunHandle


class ConnectServerError(RuntimeError):
    """An operation on a server failed. The attributes hold whatever was known by then."""

    code: str = "operation_error"
    """api_error, operation_error, not_found or timeout."""
    handle: ConnectServerHandle | None = None
    run: RunHandle | None = None
    """The driver, also of a half-made server. Its UID is None unless the cluster confirmed it."""
    phase: str | None = None
    cleanup: Cleanup | None = None
    deletion: Deletion | None = None
    findings: Sequence[Report] = ()


class ConnectServerCreateError(ConnectServerError):
    """Creation broke off. `cleanup` says whether anything may be left."""


class ConnectServerOwnershipError(ConnectServerError):
    """An object, or the server that answered, is not the recorded one."""


class ConnectServerTimeout(ConnectServerError, TimeoutError):
    """Time ran out. Nothing was deleted, unless `deletion` says so."""


class ConnectError(RuntimeError):
    """A session could not be opened, or has lost its server."""


class ConnectProfileError(ConnectError, ValueError):
    """A profile, or its file, is not valid."""


def add_outcome(
    error: BaseException, failure: dict[str, Any], operation: str, selection: Mapping[str, object]
) -> None:
    """Puts what `failure` knows on `error`, whose message then says what is left in the selected cluster."""
    import shlex

    handle = ConnectServerHandle._trusted(failure["server"]) if failure.get("server") else None
    run = handle.run if handle else None
    if failure.get("partial_run"):
        run = RunHandle(**failure["partial_run"])
    cleanup = Cleanup(failure["cleanup"]) if failure.get("cleanup") else None
    vars(error).update(
        handle=handle,
        run=run,
        phase=failure.get("phase", operation),
        cleanup=cleanup,
        deletion=Deletion(failure["deletion"]) if failure.get("deletion") else None,
        findings=[Report(finding) for finding in failure.get("findings", ())],
    )
    lines = []
    if run and cleanup:
        lines.append(f"Driver {run.driver_pod}, cleanup {cleanup.status}: {cleanup.reason}.")
    if run and (cleanup is None or cleanup.status != "requested"):
        in_cluster = selection.get("in_cluster")
        chosen = [] if in_cluster else [key for key in ("kubeconfig", "context") if selection.get(key)]
        place = {"namespace": run.namespace, **{key: str(selection[key]) for key in chosen}}
        if operation == "up":
            keywords = ", ".join(f"{key}={value!r}" for key, value in place.items())
            lines.append(f"To stop the server: spark_on_k8s.stop({failure['name']!r}, {keywords})")
            lines.append(f"To delete the server: spark_on_k8s.down({failure['name']!r}, {keywords})")
        elif operation == "create":
            flags = " ".join(f"--{key} {shlex.quote(value)}" for key, value in place.items())
            variable = "" if in_cluster is None else f"SPARK_ON_K8S_IN_CLUSTER={str(in_cluster).lower()} "
            lines.append(f"To delete it: {variable}spark-on-k8s app delete {flags} --app-id {run.app_id}")
    if lines:
        error.args = ("\n".join([*map(str, error.args), *lines]),)


def error_from(failure: dict[str, Any], operation: str, selection: Mapping[str, object]) -> BaseException:
    code, message = failure["code"], failure["message"]
    error: BaseException
    if code == "interrupted":
        error = KeyboardInterrupt()
    elif operation in ("profile", "target", "probe"):
        return ConnectProfileError(message) if code == "usage" else ConnectError(message)
    elif code == "usage":
        return ValueError(message)
    elif failure.get("reason") == "ownership":
        error = ConnectServerOwnershipError()
    elif "phase" in failure:
        error = ConnectServerCreateError()
    else:
        error = ConnectServerTimeout() if code == "timeout" else ConnectServerError()
    vars(error)["code"] = code
    error.args = ("\n".join([message, *failure.get("explanations", ())]),)
    add_outcome(error, failure, operation, selection)
    return error
