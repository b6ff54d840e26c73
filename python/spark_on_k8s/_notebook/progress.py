"""Shows a start-up as it goes: in a notebook cell, on a terminal, or as plain lines."""

from __future__ import annotations

import sys
import time
from typing import Any


class Progress:
    """Shows nothing."""

    def stage(self, name: str) -> None:
        pass

    def note(self, message: str) -> None:
        pass

    def tick(self) -> None:
        """Called about twice a second."""

    def finish(self) -> None:
        pass


class _Timed(Progress):
    def __init__(self) -> None:
        self._start = time.monotonic()
        self._stage = ""

    def stage(self, name: str) -> None:
        self._stage = name
        self.tick()

    def _status(self) -> str:
        return f"[{time.monotonic() - self._start:4.0f}s] {self._stage}" if self._stage else ""


class _Lines(_Timed):
    def stage(self, name: str) -> None:
        super().stage(name)
        if name:
            self.note(self._status())

    def note(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)


class _Terminal(_Timed):
    def _replace_line(self, text: str) -> None:
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)

    def note(self, message: str) -> None:
        self._replace_line(f"{message}\n{self._status()}")

    def stage(self, name: str) -> None:
        super().stage(name)
        if not name:
            self._replace_line("")

    def tick(self) -> None:
        if self._stage:  # before the first stage, the line may hold a login prompt
            self._replace_line(self._status())

    def finish(self) -> None:
        if self._stage:
            self._replace_line(self._status() + "\n")


class _Cell(_Timed):
    """One output that changes in place. It is plain text, so nothing in it can act as markup."""

    def __init__(self) -> None:
        super().__init__()
        self._notes: list[str] = []
        self._shown = ""
        self._output: Any = None

    def note(self, message: str) -> None:
        self._notes.append(message)
        self.tick()

    def tick(self) -> None:
        text = "\n".join([*self._notes, self._status()]).rstrip()
        if text == self._shown:
            return
        self._shown = text
        if self._output is None:
            self._output = sys.modules["IPython.display"].display(
                {"text/plain": text}, raw=True, display_id=True
            )
        else:
            self._output.update({"text/plain": text}, raw=True)


def in_notebook() -> bool:
    return "IPython.display" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def choose_progress(wanted: bool) -> Progress:
    if not wanted:
        return Progress()
    if in_notebook():
        return _Cell()
    return _Terminal() if sys.stderr.isatty() else _Lines()
