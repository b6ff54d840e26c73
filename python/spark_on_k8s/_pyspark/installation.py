"""How to get a PySpark that a session can use, from the state that this Python is in."""

from __future__ import annotations

import contextlib
import csv
import os
import shlex
import sys
from importlib import metadata
from importlib.util import find_spec

_SUPPORTED = ">=4,<5"


def _installed() -> metadata.Distribution | None:
    """The two distributions hold the same files, so the one that is there must be kept to."""
    for name in ("pyspark", "pyspark-client"):
        with contextlib.suppress(metadata.PackageNotFoundError):
            return metadata.distribution(name)
    return None


def _lacks_files(installed: metadata.Distribution) -> bool:
    """As after the other one was uninstalled. `installed.files` would leave out those that are gone."""
    listed = (row[0] for row in csv.reader((installed.read_text("RECORD") or "").splitlines()) if row)
    return any(
        file.endswith(".py") and not os.path.exists(str(installed.locate_file(file))) for file in listed
    )


def _install(*arguments: str) -> str:
    """A virtual environment that uv made has no pip."""
    installer = ["uv", "pip"] if find_spec("uv") and not find_spec("pip") else ["pip"]
    return shlex.join([sys.executable, "-m", *installer, "install", *arguments])


def install_command() -> str:
    installed = _installed()
    if not installed:
        return _install("pyspark-client" + _SUPPORTED)
    name = installed.name.replace("_", "-")
    command = _install(("pyspark[connect]" if name == "pyspark" else name) + _SUPPORTED)
    if installed.version.startswith("4.") and _lacks_files(installed):
        # pip takes it to be in place. The minor release stays, as it matches the user's servers.
        release = ".".join(installed.version.split(".")[:2])
        return f"{_install('--force-reinstall', '--no-deps', f'{name}=={release}.*')} && {command}"
    return command
