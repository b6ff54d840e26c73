"""Pythons as notebooks have them, made once with the ordinary clients and kept beside the local cluster."""

import fcntl
import os
import shutil
import sys
from pathlib import Path

from support.cli import BINARY
from support.programs import run

UV = Path(sys.executable).with_name("uv")
# Tests may replace this process's environment.
_ENVIRONMENT = dict(os.environ)
NETWORK = {
    name: value
    for name, value in os.environ.items()
    if name.startswith("SSL_CERT") or name.lower().endswith("_proxy")
}
_MICROMAMBA = shutil.which("micromamba")


def with_network(cluster):
    """Variables with which the product finds uv and micromamba, and keeps its downloads from test to test."""
    tools = cluster.home / "notebooks/bin"
    tools.mkdir(parents=True, exist_ok=True)
    for program in (UV, Path(_MICROMAMBA)):
        if not (tools / program.name).exists():
            (tools / program.name).unlink(missing_ok=True)
            (tools / program.name).symlink_to(program)
    cache = cluster.home / "notebooks/cache"
    return NETWORK | {
        "PATH": f"{BINARY.parent}:{tools}",
        "XDG_CACHE_HOME": str(cache),
        "MAMBA_ROOT_PREFIX": str(cache / "mamba"),
    }


def notebook_python(cluster, version="3.12", packages=("scikit-learn", "ipython")):
    """A virtual environment with wheels from PyPI: this cluster's PySpark client, and `packages`."""
    home = cluster.home / "notebooks"
    folder = home / f"{version}-{cluster.spark_version}-{'-'.join(packages)}"
    variables = _ENVIRONMENT | {"UV_CACHE_DIR": str(home / "cache/uv")}
    home.mkdir(exist_ok=True)
    with open(home / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (home / version / "bin/python").exists():
            run(
                _MICROMAMBA,
                "create",
                "-yq",
                "-p",
                home / version,
                "-c",
                "conda-forge",
                f"python={version}",
                env=_ENVIRONMENT,
            )
        if not (folder / "whole").exists():
            run(UV, "venv", "--clear", "--python", home / version / "bin/python", folder, env=variables)
            # Spark 4 asks for pandas 2.
            # Some releases have no client of their own.
            client = f"pyspark-client~={cluster.spark_version[:3]}.0,<={cluster.spark_version}"
            wanted = [client, "pandas<3", *packages]
            run(UV, "pip", "install", "--compile-bytecode", "--python", folder, *wanted, env=variables)
            (folder / "whole").touch()
    return str(folder / "bin/python")
