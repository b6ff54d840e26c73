"""Runs the executable for one request: a line of JSON in, then events and a result or an error out."""

from __future__ import annotations

import atexit
import contextlib
import io
import json
import operator
import os
import queue
import sys
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any, SupportsIndex, cast

from spark_on_k8s._notebook.progress import Progress

# A process that is asked to stop does so within milliseconds, unless it is stuck.
_STOP_SECONDS = 3
_MISMATCHES = ("version_skew", "python_skew", "image_lacks_packages")

_RANDOM = os.urandom(12).hex()

_lasting: set[Call] = set()


class SparkOnK8SWarning(UserWarning):
    """Something works now, but is likely to fail later or to leak."""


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


def local_python() -> dict[str, str]:
    """This interpreter and its PySpark, for the executable to compare with a server."""
    from importlib import metadata

    found = {"executable": sys.executable, "version": "{}.{}.{}".format(*sys.version_info)}
    found["pyspark_package"] = "pyspark"
    for package in ("pyspark-client", "pyspark"):
        with contextlib.suppress(metadata.PackageNotFoundError):
            found.update(pyspark_version=metadata.version(package), pyspark_package=package)
    if "pyspark" in sys.modules:  # what is loaded counts, whatever was installed since
        found["pyspark_version"] = getattr(sys.modules["pyspark"], "__version__", "")
    return found


def holder() -> str:
    """Names this process to servers, so that its tunnel can report its death. A forked child is another."""
    return f"{_RANDOM}-{os.getpid()}"


def _warn(messages: list[str]) -> None:
    """Warns once, blaming the first caller outside this package."""
    if not messages:
        return
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals["__name__"].partition(".")[0] in ("spark_on_k8s", "contextlib"):
        level, frame = level + 1, frame.f_back
    warnings.warn("\n".join(messages), SparkOnK8SWarning, stacklevel=level)


class Call:
    """One run of the executable. For a tunnel, it goes on after the result until `close()`."""

    def __init__(self, operation: str, request: Mapping[str, object], *, lasting: bool = False) -> None:
        import subprocess  # here, so that importing the package stays quick

        from spark_on_k8s._bridge.binary import binary_path

        self._program = binary_path()
        self._owner = os.getpid()
        self._events: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self.answer: dict[str, Any] = {}
        self._closing = False
        self._end = ""
        self._mismatches: list[str] = []

        # A login plugin may need the terminal. Without one, the process gets a session of its own, where a
        # kernel's interrupt does not reach it. With one, a tunnel leaves it once it is open.
        attended = os.isatty(0) and os.isatty(2)
        terminal = [os.dup(0)] if attended else []
        try:
            fields = {**request, "operation": operation, "terminal": terminal[0] if terminal else None}
            fields["holder"] = holder()
            self._request = Secret(json.dumps(fields, default=_encode, allow_nan=False) + "\n")
            self._process = subprocess.Popen(
                [self._program, "bridge"],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if attended else subprocess.PIPE,
                pass_fds=terminal,
                start_new_session=not attended,
            )
        finally:
            for descriptor in terminal:
                os.close(descriptor)
        if lasting:
            _lasting.add(self)
        self._input = cast(io.FileIO, self._process.stdin)
        self._reader = _in_background(self._read_events)
        self._relay = None if attended else _in_background(self._relay_errors)

    def wait(self, progress: Progress) -> dict[str, Any]:
        """Sends the request, and gives the result or the error. After an exception the process has ended."""
        try:
            self._follow(progress)
            _warn(self._mismatches)
            if self not in _lasting or self.answer.get("event") != "result":
                self.close()
        except BaseException:  # an interruption, or a warning that the user made an error
            self.close()
            raise
        finally:
            progress.finish()
        silence = f"{self._program} ended with code {self._process.returncode} before it answered"
        return self.answer or {
            "event": "error",
            "code": "operation_error",
            "message": f"{silence}; its standard error may say why",
        }

    def _follow(self, progress: Progress) -> None:
        with contextlib.suppress(BrokenPipeError):  # then its answer, or the lack of one, says why
            unsent = memoryview(self._request.encode())
            while unsent:
                unsent = unsent[self._input.write(unsent) :]
        while True:
            try:
                event = self._events.get(timeout=0.5)
            except queue.Empty:
                progress.tick()
                continue
            if event is None:
                return
            if event["event"] == "stage":
                progress.stage(event["message"])
            elif event["event"] != "warning":
                progress.note(event["message"])
            elif event["code"] in _MISMATCHES:
                self._mismatches.append(event["message"])
            else:
                _warn([event["message"]])

    def _read_events(self) -> None:
        try:
            with io.BufferedReader(cast(io.FileIO, self._process.stdout)) as lines:
                for line in lines:
                    with contextlib.suppress(json.JSONDecodeError):  # cut short by a full pipe or a kill
                        self._take(json.loads(line, object_hook=_decode))
        finally:
            self._end = self._end or "lost its tunnel"
            self._events.put(None)

    def _take(self, event: dict[str, Any]) -> None:
        if not self.answer and event["event"] in ("result", "error"):
            self.answer = event
            self._events.put(None)
        elif not self.answer:
            self._events.put(event)
        elif event["event"] == "ended":
            self._end = event["message"]
        elif not self._closing:
            _to_stderr(f"spark-on-k8s: {event['message']}\n")

    def _relay_errors(self) -> None:
        """A notebook shows `sys.stderr`, and that is where a login plugin's prompt must appear."""
        with cast(io.FileIO, self._process.stderr) as errors:
            while chunk := errors.read(65536):
                _to_stderr(chunk.decode(errors="replace"))

    def end(self) -> str:
        """What became of a tunnel's server, such as "stopped: idle". Empty while the tunnel is open."""
        return self._end

    def close(self) -> None:
        if self._owner != os.getpid():  # a forked child must leave it to the parent
            return
        self._closing = True
        self._end = self._end or "is no longer connected: its tunnel was closed"
        _lasting.discard(self)
        with contextlib.suppress(BrokenPipeError, ValueError), self._input:
            self._input.write(b"\n")  # closing alone is not seen while a forked child has the pipe too
        self._reader.join(_STOP_SECONDS)
        if self._reader.is_alive():
            self._process.kill()
        self._process.wait()
        if self._relay:
            self._relay.join(0.1)  # a browser that a login plugin opened may hold this pipe for ever


def _in_background(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, name="spark-on-k8s", daemon=True)
    thread.start()
    return thread


def _to_stderr(text: str) -> None:
    with contextlib.suppress(OSError, ValueError):  # the pipe must be drained even if stderr is closed
        print(text, end="", file=sys.stderr, flush=True)


@atexit.register
def _close_tunnels() -> None:
    for call in list(_lasting):
        call.close()
