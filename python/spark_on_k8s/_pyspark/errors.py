"""A query's failure as its own sentence, with the option that cures it. The stacks stay on the exception."""

from __future__ import annotations

import contextlib
import functools
import logging
import re
import threading
import traceback
from collections.abc import Callable, Iterator

from pyspark.errors.exceptions.connect import SparkConnectGrpcException
from pyspark.logger import PySparkLogger

_LONGEST_EXPLAINED = 200_000
_JAVA_FRAMES = re.compile(
    r"\n\s+(at [\w$./<>]+\(.*|\.\.\. \d+ more)$|\n+Driver stacktrace:\s*$", re.MULTILINE
)
_LIBRARIES = ("pyspark", "spark_on_k8s", "IPython", "grpc", "contextlib")
_PLAN = re.compile(r";\n(?!.*== SQL ==).*\n\+- .*", re.DOTALL)
_raising = threading.local()


def _is_not_ours(_: logging.LogRecord) -> bool:
    return not getattr(_raising, "now", False)


# PySpark also logs each such error, with both stacks, as one line of JSON on standard error.
for _name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
    PySparkLogger.getLogger(_name).addFilter(_is_not_ours)


def _for_cell(error: SparkConnectGrpcException) -> list[str]:
    """IPython shows this in place of a traceback, which would be mostly PySpark's frames."""
    frames = traceback.walk_tb(error.__traceback__)
    own = [
        each for each in frames if each[0].f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES
    ]
    lines = [f"Line {frame.lineno}: {frame.line}" for frame in traceback.StackSummary.extract(own)]
    lines.append(f"\x1b[31m{type(error).__name__}\x1b[0m: {_PLAN.sub('', str(error))}")
    if error._stacktrace:
        lines.append("\x1b[2mFor Java's stack: import sys; print(sys.last_value.getStackTrace())\x1b[0m")
    return lines


@contextlib.contextmanager
def reworded(explain: Callable[[str], str], more_advice: Callable[[str], str]) -> Iterator[None]:
    """`explain` gives a message back with its cure, and `more_advice` gives a further line or nothing."""
    outer, _raising.now = getattr(_raising, "now", False), True
    try:
        yield
    except SparkConnectGrpcException as error:
        message = error._message
        # Spark's own sentences for these leave out the reason, such as a full disk or a missing connector.
        if message.startswith(("[TASK_WRITE_FAILED]", "[FAILED_")):
            causes = re.findall(r"^Caused by: (.*)", error._stacktrace or "", re.MULTILINE)
            message = "\n".join([message, *causes[-1:]])
        # PySpark provokes the first kind itself, to learn whether a column exists.
        if "UNRESOLVED_COLUMN" not in message and len(message) < _LONGEST_EXPLAINED:
            message = explain(message)
        short = _JAVA_FRAMES.sub("", message)
        if short != message:
            error._stacktrace = error._stacktrace or message
        error._message = "\n".join(filter(None, [short.rstrip(), more_advice(short)]))
        error._display_stacktrace = False
        error.args = (error._message,)
        vars(error)["_render_traceback_"] = functools.partial(_for_cell, error)
        raise
    finally:
        _raising.now = outer
