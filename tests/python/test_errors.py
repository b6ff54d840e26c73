"""The executable's failures, and Spark's, as exceptions."""

import pytest
from pyspark.errors.exceptions.connect import SparkConnectGrpcException

import spark_on_k8s
from spark_on_k8s._errors import error_from
from spark_on_k8s._pyspark.errors import reworded
from spark_on_k8s.connect import ConnectProfileError

RUN = {"namespace": "team", "app_id": "a-1", "driver_pod": "a-1-driver", "driver_uid": None}


@pytest.mark.parametrize(
    ("operation", "failure", "kind"),
    [
        ("list", {"code": "api_error"}, spark_on_k8s.ConnectServerError),
        ("list", {"code": "usage"}, ValueError),
        ("wait", {"code": "timeout"}, spark_on_k8s.ConnectServerTimeout),
        ("create", {"code": "timeout", "phase": "driver"}, spark_on_k8s.ConnectServerCreateError),
        ("create", {"code": "interrupted", "phase": "driver"}, KeyboardInterrupt),
        (
            "delete",
            {"code": "operation_error", "reason": "ownership"},
            spark_on_k8s.ConnectServerOwnershipError,
        ),
        ("probe", {"code": "timeout"}, spark_on_k8s.ConnectError),
        ("profile", {"code": "usage"}, ConnectProfileError),
    ],
)
def test_each_failure_has_its_class(operation, failure, kind):
    error = error_from({"message": "why", **failure}, operation, {})
    assert (type(error), str(error)) == (kind, "why")


@pytest.mark.parametrize(
    ("selection", "command"),
    [
        ({"kubeconfig": "/my file"}, "spark-on-k8s app delete --namespace team --kubeconfig '/my file'"),
        (
            {"context": "b", "in_cluster": True},
            "SPARK_ON_K8S_IN_CLUSTER=true spark-on-k8s app delete --namespace team",
        ),
        ({"in_cluster": False}, "SPARK_ON_K8S_IN_CLUSTER=false spark-on-k8s app delete --namespace team"),
    ],
)
def test_a_half_made_server_comes_with_the_command_that_deletes_it_on_that_cluster(selection, command):
    failure = {"code": "api_error", "message": "why", "phase": "driver", "partial_run": RUN}
    error = error_from(failure | {"cleanup": {"status": "failed", "reason": "refused"}}, "create", selection)
    assert str(error).splitlines()[-1] == f"To delete it: {command} --app-id a-1"
    assert (error.run.to_dict(), error.handle) == (RUN, None)
    cleared = error_from(
        failure | {"cleanup": {"status": "requested", "reason": "done"}}, "create", selection
    )
    assert "To delete" not in str(cleared)


def rewording(message, stack=None, advice=""):
    with (
        pytest.raises(SparkConnectGrpcException) as caught,
        reworded(lambda text: f"{text}\nCure.", lambda _: advice),
    ):
        raise SparkConnectGrpcException(message, server_stacktrace=stack, display_server_stacktrace=True)
    return caught.value


def test_javas_frames_leave_the_message_and_stay_on_the_exception():
    error = rewording(
        "Job aborted\n\tat a.B$1.c(B.java:1)\n\t... 3 more\n\nDriver stacktrace:", advice="More."
    )
    assert str(error) == "Job aborted\nCure.\nMore."
    assert "B.java:1" in error.getStackTrace()


def test_a_failed_write_gets_its_innermost_cause():
    error = rewording(
        "[TASK_WRITE_FAILED] Task failed.", "x\nCaused by: outer\nCaused by: disk full\n\tat a.b(C)"
    )
    assert str(error) == "[TASK_WRITE_FAILED] Task failed.\ndisk full\nCure."


@pytest.mark.parametrize("message", ["[UNRESOLVED_COLUMN] a", "x" * 300_000], ids=["provoked", "huge"])
def test_some_failures_are_not_worth_explaining(message):
    assert str(rewording(message)) == message


def test_a_cell_shows_the_users_lines_and_no_plan():
    shown = rewording("No such table;\nProject [a]\n+- Relation b", "stack")._render_traceback_()
    assert shown[0].startswith("Line ") and "raise SparkConnectGrpcException" in "".join(shown)
    assert shown[-2].endswith("No such table") and "getStackTrace()" in shown[-1]
