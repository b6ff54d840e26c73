"""What the executable and the servers are told of this process."""

from __future__ import annotations

import contextlib
import os
import sys
import threading

_RANDOM = os.urandom(12).hex()
_umask_lock = threading.Lock()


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


def umask() -> int:
    """Where Linux does not tell, it must be set to be read. A file that is made meanwhile is then private."""
    with contextlib.suppress(OSError, StopIteration), open("/proc/self/status", "rb") as status:
        return next(int(line.split()[1], 8) for line in status if line.startswith(b"Umask:"))
    with _umask_lock:
        os.umask(mask := os.umask(0o077))
    return mask
