"""Earlier releases of the product, built once from the repository's history."""

import fcntl
import os
import subprocess
from pathlib import Path

import pytest

from support.cli import ROOT, Cli
from support.programs import run

_ENVIRONMENT = dict(os.environ)
_HOME = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "spark-on-k8s/releases"
# Its own scripts know what it needs. Without optimisation it builds in half the time.
_BUILD = """
git -C "$1" archive "$2" | tar -x
source scripts/setup.sh
configure build -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-DNDEBUG
cmake --build build --target spark-on-k8s
"""


def as_released(cli, commit):
    """The same user, with that commit's executable and Python package."""
    if subprocess.run(["git", "-C", ROOT, "cat-file", "-e", commit], env=_ENVIRONMENT).returncode:
        pytest.skip(f"this checkout's history lacks the commit {commit}")
    folder = _HOME / commit
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "build/spark-on-k8s").exists():
            run("bash", "-euo", "pipefail", "-c", _BUILD, "-", ROOT, commit, cwd=folder, env=_ENVIRONMENT)
    old = Cli(cli.home, **cli.env)
    old.program, old.package = [str(folder / "build/spark-on-k8s")], folder / "python"
    return old
