"""Finds the paths in PySpark's reads and writes, and puts the locations of their copies in their place."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping

from pyspark.sql.connect.plan import DataSource, LogicalPlan
from pyspark.sql.connect.proto import WriteOperation

from spark_on_k8s._notebook.files import NotebookFiles
from spark_on_k8s._pyspark.settings import Settings

_DEFAULT_FORMAT = "spark.sql.sources.default"
_MODES = {
    WriteOperation.SAVE_MODE_APPEND: "append",
    WriteOperation.SAVE_MODE_IGNORE: "ignore",
    WriteOperation.SAVE_MODE_OVERWRITE: "overwrite",
}


def _spelling(options: Mapping[str, str], name: str) -> str:
    """Spark ignores the case of an option's name."""
    return next((key for key in options if key.lower() == name.lower()), name)


class Paths:
    def __init__(self, files: NotebookFiles, settings: Settings) -> None:
        self._files, self._settings = files, settings

    def for_reading(self, plan: LogicalPlan) -> LogicalPlan:
        if not isinstance(plan, DataSource):
            return plan
        options = dict(plan._options or {})
        path_key, base_key = _spelling(options, "path"), _spelling(options, "basePath")
        paths = plan._paths or ([options[path_key]] if path_key in options else [])
        if not paths or not self._files.can_travel:
            return plan
        source = plan._format or self._settings.in_effect(_DEFAULT_FORMAT)
        copies, base_path = self._files.copies(source, paths, options.get(base_key), bool(plan._is_streaming))
        if plan._paths:
            plan._paths = copies
        else:
            options[path_key] = copies[0]
        if base_key in options:
            options[base_key] = base_path
        plan._options = options
        return plan

    @contextlib.contextmanager
    def for_writing(self, write: WriteOperation) -> Iterator[bool]:
        """Yields whether the command is to run. Its result is fetched afterwards."""
        path_key = _spelling(write.options, "path")
        in_options = path_key in write.options
        if write.HasField("table") or in_options == write.HasField("path"):
            yield True
            return
        source = write.source or self._settings.in_effect(_DEFAULT_FORMAT)
        path = write.options[path_key] if in_options else write.path
        with self._files.writable(source, path, self._mode(write)) as location:
            if location is not None and in_options:
                write.options[path_key] = location
            elif location is not None:
                write.path = location
            yield location is not None

    def _mode(self, write: WriteOperation) -> str:
        mode = _MODES.get(write.mode, "error")
        if mode == "overwrite" and write.partitioning_columns:
            kind = write.options.get(_spelling(write.options, "partitionOverwriteMode"))
            kind = kind or self._settings.in_effect("spark.sql.sources.partitionOverwriteMode")
            if kind.lower() == "dynamic":
                return "overwrite_partitions"
        return mode
