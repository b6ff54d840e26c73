"""Makes a path with no scheme mean this machine, as it does in a local Spark.

The executable decides which paths are this machine's, and moves the files. This module finds the paths in
PySpark's calls, and puts the copies' locations in their place.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from pyspark.errors import AnalysisException
from pyspark.sql.connect.plan import DataSource, LogicalPlan
from pyspark.sql.connect.proto import Command, WriteOperation
from pyspark.sql.connect.readwriter import DataFrameReader
from pyspark.sql.connect.streaming.readwriter import DataStreamReader

from spark_on_k8s._errors import ConnectError, ConnectServerError
from spark_on_k8s._storage import ServerStorage

_Reader = TypeVar("_Reader", DataFrameReader, DataStreamReader)

_MODES = {
    WriteOperation.SAVE_MODE_APPEND: "append",
    WriteOperation.SAVE_MODE_IGNORE: "ignore",
    WriteOperation.SAVE_MODE_OVERWRITE: "overwrite",
}
# All but the last alternative are there to be passed over. A DELETE must not be aimed at a copy.
_FILES_IN_SQL = re.compile(
    r"""'(?:\\.|[^'\\])*' | "(?:\\.|[^"\\])*" | `[^`]*` | --[^\n]* | /\*.*?\*/ | \bDELETE\s+FROM\b
    | (?P<before>\b(?:FROM|JOIN|USING)\s+(?P<format>\w+)\s*\.\s*)`(?P<path>[^`]+)`""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)

_FILE_OF_VIEW = re.compile(
    r"""(?P<before>\A\s*CREATE\s+(?:OR\s+REPLACE\s+)?(?:GLOBAL\s+)?TEMP(?:ORARY)?\s+VIEW\b[^'"]*?\bUSING\s+
    (?P<format>[\w.]+)\s+OPTIONS\s*\((?:.*?,)??\s*['"`]?path['"`]?\s*=?\s*)(?P<quote>['"])(?P<path>[^'"\\]+)(?P=quote)""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_LASTING_VIEW = re.compile(r"^\s*(CREATE\s+(OR\s+REPLACE\s+)?|ALTER\s+)VIEW\b", re.IGNORECASE | re.MULTILINE)


def _spelling(options: Mapping[str, str], name: str) -> str:
    """Spark ignores the case of an option's name."""
    return next((key for key in options if key.lower() == name.lower()), name)


class NotebookFiles:
    def __init__(self, storage: ServerStorage) -> None:
        self._storage = storage

    def readable(self, source: str, path: str) -> str:
        """Where the server can read `path`."""
        return (
            self._storage.ask("read", format=source, paths=[path])["paths"][0]
            if self._storage.is_open
            else path
        )

    @contextlib.contextmanager
    def writable(self, source: str, path: str, mode: str) -> Iterator[str | None]:
        """Yields where the server is to write, or None to skip the write. Then it fetches the result."""
        request = {"format": source, "path": path, "mode": mode}
        if not self._storage.is_open:
            yield path
            return
        plan = self._storage.ask("prepare_write", **request)
        location = plan["location"]
        if plan["exists"] and mode == "ignore":
            yield None
        elif plan["exists"]:
            raise AnalysisException(
                f'Path {location} already exists. Set mode as "overwrite" to overwrite the existing path.',
                errorClass="PATH_ALREADY_EXISTS",
                messageParameters={"outputPath": location},
            )
        elif not plan["to_fetch"]:
            yield location
        else:
            try:
                yield location
            except BaseException:
                with contextlib.suppress(ConnectError, ConnectServerError):  # Spark's own failure says more
                    self._storage.ask("finish_write", **request, location=location, written=False)
                raise
            self._storage.ask("finish_write", **request, location=location, written=True)

    def for_reading(self, reader: _Reader) -> _Reader:
        """Every way to load ends in the reader's `_df`."""
        make_frame = reader._df
        vars(reader)["_df"] = lambda plan: make_frame(self._with_copies(plan))
        return reader

    def _with_copies(self, plan: LogicalPlan) -> LogicalPlan:
        if not isinstance(plan, DataSource):
            return plan
        options = dict(plan._options or {})
        path_key, base_key = _spelling(options, "path"), _spelling(options, "basePath")
        paths = plan._paths or ([options[path_key]] if path_key in options else [])
        if not paths or not self._storage.is_open:
            return plan
        answer = self._storage.ask(
            "read",
            format=plan._format or self._storage.setting_or_default("spark.sql.sources.default"),
            paths=paths,
            base_path=options.get(base_key),
            streaming=bool(plan._is_streaming),
        )
        if plan._paths:
            plan._paths = answer["paths"]
        else:
            options[path_key] = answer["paths"][0]
        if base_key in options:
            options[base_key] = answer["base_path"]
        plan._options = options
        return plan

    def for_sql(self, query: str) -> str:
        def replace(found: re.Match[str]) -> str:
            if not found["path"]:
                return found[0]
            return f"{found['before']}`{self.readable(found['format'], found['path']).replace('`', '``')}`"

        def replace_option(found: re.Match[str]) -> str:
            location = self.readable(found["format"], found["path"])
            return found["before"] + "'" + location.replace("\\", "\\\\").replace("'", "\\'") + "'"

        changed = _FILE_OF_VIEW.sub(replace_option, _FILES_IN_SQL.sub(replace, query))
        if changed.count("scratch:/") > query.count("scratch:/") and _LASTING_VIEW.search(query):
            raise ConnectError(
                "a lasting view cannot read the notebook's files, since the next server would not have them; "
                "make it TEMPORARY, or use CREATE TABLE ... AS SELECT"
            )
        return changed

    def for_writing(self, execute: Callable[..., Any]) -> Callable[..., Any]:
        """Wraps a client's `execute_command`, which every DataFrameWriter ends in."""

        def execute_command(command: Command, *more: Any, **named: Any) -> Any:
            write = command.write_operation
            path_key = _spelling(write.options, "path")
            in_options = path_key in write.options
            if write.HasField("table") or in_options == write.HasField("path"):
                return execute(command, *more, **named)
            source = write.source or self._storage.setting_or_default("spark.sql.sources.default")
            path = write.options[path_key] if in_options else write.path
            with self.writable(source, path, self._mode(write)) as location:
                if location is None:
                    return None, {}, None
                if in_options:
                    write.options[path_key] = location
                else:
                    write.path = location
                return execute(command, *more, **named)

        return execute_command

    def _mode(self, write: WriteOperation) -> str:
        mode = _MODES.get(write.mode, "error")
        if mode == "overwrite" and write.partitioning_columns:
            kind = write.options.get(_spelling(write.options, "partitionOverwriteMode"))
            if (
                kind or self._storage.setting_or_default("spark.sql.sources.partitionOverwriteMode")
            ).lower() == "dynamic":
                return "overwrite_partitions"
        return mode
