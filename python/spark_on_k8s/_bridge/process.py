"""Runs the executable for one request. For a tunnel it stays, and takes further requests through a door."""

from __future__ import annotations

import atexit
import contextlib
import io
import os
import sys
from collections.abc import Iterator, Mapping
from typing import Any, cast

from spark_on_k8s._bridge.caller import holder, umask
from spark_on_k8s._bridge.exchange import STOP_SECONDS, Exchange, in_background
from spark_on_k8s._bridge.wire import Secret, request_line

# Linux can open a folder that may not be listed.
_FOLDER_ACCESS = getattr(os, "O_PATH", os.O_RDONLY)

_lasting: set[Call] = set()


class Abandoned(Exception):
    """A tunnel's process gave up a request that it had let in."""


class Call(Exchange):
    """One run of the executable. For a tunnel, it goes on after the result until `close()`."""

    def __init__(self, operation: str, request: Mapping[str, object], *, lasting: bool = False) -> None:
        import socket  # here, so that importing the package stays quick
        import subprocess

        from spark_on_k8s._bridge.binary import binary_path

        self._program = binary_path()
        self._owner = os.getpid()
        self._closing = False
        self._end = ""
        self._door: socket.socket | None = None

        # A login plugin may need the terminal. Without one, the process gets a session of its own, where a
        # kernel's interrupt does not reach it. With one, a tunnel leaves it once it is open.
        attended = os.isatty(0) and os.isatty(2)
        handed = {"terminal": os.dup(0)} if attended else {}
        try:
            if lasting:
                self._door, inside = socket.socketpair()
                handed["door"] = inside.detach()
            line = request_line(operation, {**request, **handed, "holder": holder()})
            self._process = subprocess.Popen(
                [self._program, "bridge"],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if attended else subprocess.PIPE,
                pass_fds=list(handed.values()),
                start_new_session=not attended,
            )
        except BaseException:
            self._close_door()
            raise
        finally:
            for descriptor in handed.values():
                os.close(descriptor)
        super().__init__(
            line, cast(io.FileIO, self._process.stdin), cast(io.FileIO, self._process.stdout), lasting
        )
        self._relay = None if attended else in_background(self._relay_errors)
        if lasting:
            _lasting.add(self)

    def admit(self, operation: str, request: Mapping[str, object]) -> Exchange | None:
        """Hands a tunnel's process a request, with the present folder and umask. None if it cannot."""
        import socket

        if not self._door or self._end or self._owner != os.getpid():
            return None
        line = request_line(operation, {**request, "umask": umask()})
        with contextlib.ExitStack() as theirs, contextlib.ExitStack() as ours:
            try:
                theirs.callback(os.close, folder := os.open(".", _FOLDER_ACCESS))
                their_input, our_input = _pipe(theirs, ours)
                our_output, their_output = _pipe(ours, theirs)
                socket.send_fds(self._door, [b"\0"], [their_input.fileno(), their_output.fileno(), folder])
            except OSError:
                return None
            ours.pop_all()
        return _Guest(line, our_input, our_output, self)

    def end(self) -> str:
        """What became of a tunnel's server, such as "stopped: idle". Empty while the tunnel is open."""
        return self._end

    def close(self) -> None:
        if self._owner != os.getpid():  # a forked child must leave it to the parent
            return
        self._closing = True
        self._end = self._end or "is no longer connected: its tunnel was closed"
        _lasting.discard(self)
        self._close_door()
        super().close()
        if self._reader.is_alive():
            self._process.kill()
        self._process.wait()
        if self._relay:
            self._relay.join(0.1)  # a browser that a login plugin opened may hold this pipe for ever

    def _close_door(self) -> None:
        if self._door:
            self._door.close()

    def _outcome(self) -> dict[str, Any]:
        silence = f"{self._program} ended with code {self._process.returncode} before it answered"
        return self.answer or {
            "event": "error",
            "code": "operation_error",
            "message": f"{silence}; its standard error may say why",
        }

    def _after_answer(self, events: Iterator[dict[str, Any]]) -> None:
        try:
            for event in events:
                if event["event"] == "ended":
                    self._end = event["message"]
                elif not self._closing:
                    _to_stderr(f"spark-on-k8s: {event['message']}\n")
        finally:
            self._end = self._end or "lost its tunnel"

    def _relay_errors(self) -> None:
        """A notebook shows `sys.stderr`, and that is where a login plugin's prompt must appear."""
        with cast(io.FileIO, self._process.stderr) as errors:
            while chunk := errors.read(65536):
                _to_stderr(chunk.decode(errors="replace"))


class _Guest(Exchange):
    """A request that a tunnel's process serves. Closing it interrupts nothing else."""

    def __init__(self, request: Secret, input_pipe: io.FileIO, output_pipe: io.FileIO, host: Call) -> None:
        self._host = host
        super().__init__(request, input_pipe, output_pipe, lasting=False)

    def _outcome(self) -> dict[str, Any]:
        # An interruption by the user would have been raised by now, so this one is the host's.
        if not self.answer or self.answer.get("code") == "interrupted":
            self._host._reader.join(STOP_SECONDS)  # so that it knows its end
            raise Abandoned
        return self.answer

    def _after_answer(self, events: Iterator[dict[str, Any]]) -> None:
        """None follow, and the pipe's end is not waited for, since a forked child may hold it open."""


def _pipe(reader: contextlib.ExitStack, writer: contextlib.ExitStack) -> tuple[io.FileIO, io.FileIO]:
    """Its two ends, each of which closes with its stack."""
    read_end, write_end = os.pipe()
    return reader.enter_context(io.FileIO(read_end, "r")), writer.enter_context(io.FileIO(write_end, "w"))


def _to_stderr(text: str) -> None:
    with contextlib.suppress(OSError, ValueError):  # the pipe must be drained even if stderr is closed
        print(text, end="", file=sys.stderr, flush=True)


@atexit.register
def _close_tunnels() -> None:
    for call in list(_lasting):
        call.close()
