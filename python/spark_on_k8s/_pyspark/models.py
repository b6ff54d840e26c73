"""Lets ML `save` and `load` use this machine's paths.

A pipeline is saved in many calls, and must appear whole or not at all. So PySpark's outermost writer and
reader are wrapped, once the user's code has imported them. Other sessions' calls pass through unchanged.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from pyspark.sql.connect.session import SparkSession

from spark_on_k8s._notebook.files import NotebookFiles
from spark_on_k8s._pyspark.client import Client

_MODULE = "pyspark.ml.connect.readwrite"


def _active_files() -> NotebookFiles | None:
    session = SparkSession.getActiveSession()
    return session.client.files if session and isinstance(session.client, Client) else None


def _wrap(module: ModuleType) -> None:
    save_on_server, load_on_server = module.RemoteMLWriter.save, module.RemoteMLReader.load

    def save(writer: Any, path: str) -> None:
        if not (files := _active_files()):
            save_on_server(writer, path)
            return
        with files.writable("model", path, "overwrite" if writer.shouldOverwrite else "error") as location:
            save_on_server(writer, location)

    def load(reader: Any, path: str) -> Any:
        files = _active_files()
        return load_on_server(reader, files.readable("model", path) if files else path)

    module.RemoteMLWriter.save, module.RemoteMLReader.load = save, load


class _WrapOnImport:
    """Importing pyspark.ml here instead would slow down every session's start."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, _: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == _MODULE else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_wrap(module: ModuleType) -> None:
                execute(module)
                _wrap(module)

            vars(spec.loader)["exec_module"] = execute_and_wrap
        return spec


def follow_models() -> None:
    if _MODULE in sys.modules:
        _wrap(sys.modules[_MODULE])
    else:
        sys.meta_path.insert(0, _WrapOnImport)
