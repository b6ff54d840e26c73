"""Answers the questions of `image check`, on an executor or in the client's Python.

It is sent as text, followed by a call of answer(). It prints one line of JSON.
"""

import base64
import contextlib
import importlib
import json
import os
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

Answer = dict[str, Any]
PATIENCE_SECONDS = 120
NO_PART_OF_THE_LIBRARY = {"benchmarks", "doc", "docs", "examples", "scripts", "setup", "test", "tests"}
IMPORT = """
import glob, importlib, os, sys
sys.path[:] = [folder for folder in sys.path if folder]
sys.path[:0] = glob.glob(os.path.expandvars("$SPARK_HOME/python/lib/*.zip"))  # as for a UDF's worker
home = os.path.realpath(sys.argv[1])
for name in sys.argv[2:]:
    origin = getattr(importlib.import_module(name), "__file__", None)
    if origin and not os.path.realpath(os.path.dirname(origin)).startswith(home):
        sys.exit(f"another {name} comes first: {origin}")
"""
LIST_GPUS = """
export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}/usr/local/nvidia/lib64"
PATH="$PATH:/usr/local/nvidia/bin" nvidia-smi --query-gpu=name --format=csv,noheader
"""


def run(*command: str) -> tuple[str, str]:
    """Return what the program printed, and why it failed, if it did."""
    try:
        done = subprocess.run(command, capture_output=True, errors="replace", timeout=PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        return "", f"no end after {PATIENCE_SECONDS} s"
    except OSError as error:
        return "", str(error)
    if done.returncode < 0:
        return "", f"ended by signal {-done.returncode}"
    last_words = done.stderr.strip().rpartition("\n")[2][:300] or f"exit status {done.returncode}"
    return done.stdout, last_words if done.returncode else ""


def packaging(module: str) -> Any:
    # Installed or not, `packaging` is inside the pip that built the image.
    return importlib.import_module(f"pip._vendor.packaging.{module}")


def find_distribution(name: str) -> "metadata.Distribution | None":
    try:
        return metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return None


def import_names(distribution: metadata.Distribution, name: str) -> list[str]:
    """Find what users import: sklearn for scikit-learn, google.protobuf for protobuf."""
    files = {file.parts for file in distribution.files or []}
    modules = set()
    for *folders, file in files:
        if module := re.fullmatch(r"(\w+)\.(py|(cpython-.*|abi3)\.so)", file):
            packages = (folders[: depth + 1] for depth in range(len(folders)))
            outermost = next((path for path in packages if (*path, "__init__.py") in files), None)
            modules.add(".".join(outermost or [*folders, module[1]]))
    modules = modules or set((distribution.read_text("top_level.txt") or "").split())
    public = sorted(
        module
        for module in modules
        if re.fullmatch(r"[a-zA-Z]\w*(\.[a-zA-Z]\w*)*", module)
        and NO_PART_OF_THE_LIBRARY.isdisjoint(module.split("."))
    )
    # Beside its namesake, a distribution may hold modules that need optional packages.
    return [module for module in public if re.sub(r"[_.]", "-", module.lower()) == name] or public[:10]


def unmet_needs(distribution: metadata.Distribution, extras: str) -> list[str]:
    unmet = []
    for text in distribution.requires or []:
        with contextlib.suppress(ImportError, ValueError):  # no pip, or metadata that pip too rejects
            need = packaging("requirements").Requirement(text)
            if need.marker and not any(need.marker.evaluate({"extra": e}) for e in extras.split(",")):
                continue
            found = find_distribution(need.name)
            met = found and need.specifier.contains(found.version, prereleases=True)
            if not met and not need.name.lower().startswith("pyspark"):
                unmet.append(f"{need.name}{need.specifier}")
    return unmet


def package(line: str, minimums: dict[str, str]) -> "Answer | None":
    """None for a line that names no package of the image: a comment, an option, a path or PySpark."""
    text = re.split(r"(?:^|\s)(?:#|-)", line)[0]
    if not (named := re.match(r"([A-Za-z0-9][\w.-]*)\s*($|[\[(<>=!~;@])", text)) or named[1].endswith(".whl"):
        return None
    name = re.sub(r"[-_.]+", "-", named[1]).lower()
    if name.startswith("pyspark") or name == "spark-on-k8s":
        return None
    seen: Answer = {"name": named[1], "key": name}
    try:
        need = packaging("requirements").Requirement(text)
        seen |= {"wanted": str(need.specifier), "marker": str(need.marker or "")}
        if need.marker and not need.marker.evaluate({"extra": ""}):
            return seen | {"applies": False}
    except (ImportError, ValueError) as error:
        return seen | {"marker_error": str(error)}
    if (distribution := find_distribution(name)) is None:
        return seen
    modules = import_names(distribution, name)
    # A process for each, so that one crash hides nothing, and the executor never holds them all in memory.
    _, failure = run(sys.executable, "-c", IMPORT, str(distribution.locate_file("")), *modules)
    parse = packaging("version").parse
    return seen | {
        "version": distribution.version,
        "satisfied": need.specifier.contains(distribution.version, prereleases=True),
        "too_old": name in minimums and parse(distribution.version).release < parse(minimums[name]).release,
        "modules": modules,
        "import_error": failure,
        "unmet": unmet_needs(distribution, ",".join(need.extras)),
    }


def packages(lines: list[str], minimums: dict[str, str]) -> list[Answer]:
    return [seen for line in lines if (seen := package(line, minimums))]


def versions(names: list[str]) -> Answer:
    return {name: found.version for name in names if (found := find_distribution(name))}


def gpus(discovery_script: str) -> Answer:
    names, error = run("sh", "-c", LIST_GPUS)
    seen: Answer = {"names": [] if error else names.splitlines()}
    if discovery_script:
        output, seen["error"] = run(discovery_script)
        with contextlib.suppress(ValueError, KeyError, TypeError):
            seen["addresses"] = json.loads(output)["addresses"]
    return seen


def archive_in_use() -> "bool | None":
    """Tell whether the executor's JVM has mapped the fast-start archive, if the image has one."""
    archive = "/opt/fast-start/spark.jsa"
    if not os.path.exists(archive):
        return None
    for maps in Path("/proc").glob("[0-9]*/maps"):
        with contextlib.suppress(OSError):
            if archive.encode() in maps.read_bytes():
                return True
    return False


def runtime(files: list[str], discovery_script: str) -> Answer:
    return {
        "python": ".".join(map(str, sys.version_info[:3])),
        "requirements": "\n".join(
            Path(file).read_text("utf-8-sig") for file in files if os.path.exists(file)
        ),
        "gpus": gpus(discovery_script),
        "fast_start": archive_in_use(),
    }


def answer(question: str) -> None:
    function, *arguments = json.loads(base64.b64decode(question))
    print(json.dumps(globals()[function](*arguments)))
