"""Finds the executable that does the work."""

import os
import shutil
import subprocess

_NAME = "spark-on-k8s"


def binary_path() -> str:
    """The wheel's own executable, else the one on PATH."""
    bundled = os.path.join(os.path.dirname(os.path.dirname(__file__)), "_bin", _NAME)
    found = bundled if os.path.exists(bundled) else shutil.which(_NAME)
    if found is None:
        raise FileNotFoundError(f"{_NAME} is neither at {bundled} nor on PATH; install the wheel or the .deb")
    return found


def binary_version() -> str:
    return subprocess.check_output([binary_path(), "--version"], text=True).split()[-1]
