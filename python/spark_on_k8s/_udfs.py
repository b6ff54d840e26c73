"""Meets each function that PySpark pickles for a session, and sees to it that the workers can run it."""

from __future__ import annotations

import copy
import functools
import hashlib
import inspect
import marshal
import os
import pickle
import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from types import CodeType
from typing import Any

from pyspark.sql.connect.expressions import PythonUDF
from pyspark.sql.connect.plan import PythonDataSource, PythonUDTF
from pyspark.sql.connect.proto import Command, ExecutePlanRequest
from pyspark.sql.connect.session import SparkSession
from pyspark.sql.connect.streaming.readwriter import DataStreamWriter

from spark_on_k8s import _worker
from spark_on_k8s._environment import Environment
from spark_on_k8s._kept_code import KeptCode
from spark_on_k8s._own_modules import watch_imports
from spark_on_k8s._storage import ServerStorage
from spark_on_k8s._udf_needs import Needs, Trace, trace
from spark_on_k8s._udf_output import UdfOutput

_REMEMBERED_TRACES = 256
_KEEPING_COMMANDS = ("create_dataframe_view", "register_function", "register_table_function")
_worker_source = functools.cache(lambda: inspect.getsource(_worker))


@functools.lru_cache(1024)
def _marshalled(code: CodeType, _file: str) -> bytes:
    """Once for each, since marshal's bytes vary, and other bytes would make Spark miss its cached rows."""
    return marshal.dumps(code)


def _python_part(command: Command) -> Any:
    """The part of a registration that holds its pickle; None for a Java function."""
    named = getattr(command, command.WhichOneof("command_type") or "")
    return next((value for part, value in named.ListFields() if part.name.startswith("python_")), None)


def _command(pickled: bytes, modules: _worker.Modules) -> bytes:
    return pickle.dumps(_worker.Command(_worker_source(), _worker.pack(modules) if modules else b"", pickled))


@dataclass(frozen=True)
class _Prepared:
    pickled: bytes
    found: Trace
    modules: _worker.Modules


@dataclass(frozen=True)
class _Registration:
    """A function that SQL calls by name, as the server has it."""

    command: Command
    function: _Prepared


class Udfs:
    def __init__(self, spark: SparkSession, storage: ServerStorage) -> None:
        self.environment = Environment(storage)
        self._spark, self._storage = spark, storage
        self._traces: dict[bytes, Trace] = {}
        self._unforeseen: set[str] = set()
        self._registered: dict[str, _Registration] = {}
        self._kept = KeptCode(storage, self._modules_of)
        self._thread = threading.local()

    @cached_property
    def _output(self) -> UdfOutput | None:
        """None for a server that keeps to its image's Python."""
        return (
            UdfOutput(self._spark)
            if "python" in self._storage.setting("spark.sparkOnK8s.extension")
            else None
        )

    def prepare(self, holder: Any, value: object, for_stream: bool = False) -> None:
        """`holder.command` is the pickle of `value`."""
        if not self._output:
            return
        digest = hashlib.sha256(pickled := holder.command).digest()
        if len(self._traces) > _REMEMBERED_TRACES:
            self._traces.clear()
        found = self._traces[digest] = self._traces.get(digest) or trace(value)
        modules = self._modules_of(found, for_stream)
        holder.command = _command(pickled, modules)
        prepared = vars(self._thread).setdefault("prepared", {})
        prepared.pop(digest, None)  # so that the latest comes last
        prepared[digest] = _Prepared(pickled, found, modules)

    def _modules_of(self, found: Trace, for_stream: bool = False) -> _worker.Modules:
        """Its own modules. The packages that it needs are on the server afterwards."""
        needs = Needs(found, self._unforeseen)
        self.environment.require(needs.needed, needs.imported, for_stream)
        return {
            name: (each.file, each.is_package, _marshalled(each.code, each.file), each.text)
            for name, each in sorted(needs.own.items())
        }

    def _take_prepared(self, request: ExecutePlanRequest) -> list[_Prepared]:
        """The functions that this thread has met since its last request."""
        prepared = list(vars(self._thread).pop("prepared", {}).values())
        if request.plan.command.WhichOneof("command_type") in _KEEPING_COMMANDS:
            for each in prepared:
                self._kept.keep(each.found, each.modules)
        return prepared

    def for_queries(self, execute: Callable[..., Iterator[Any]]) -> Callable[..., Iterator[Any]]:
        """Wraps the client's method that every query and command ends in."""

        def execute_with_udfs(request: ExecutePlanRequest, *more: Any, **named: Any) -> Iterator[Any]:
            prepared, called = self._take_prepared(request), []
            if not getattr(self._thread, "busy", False):
                called = self._called_by(request)
                self._aside(lambda: self._renew(called))
            try:
                yield from execute(request, *more, **named)
            finally:
                if (called or prepared) and self._output:
                    self._aside(self._output.show)

        return execute_with_udfs

    def for_registrations(
        self, execute: Callable[[ExecutePlanRequest], None]
    ) -> Callable[[ExecutePlanRequest], None]:
        """Wraps the client's method that registers a function or a data source."""

        def execute_and_remember(request: ExecutePlanRequest) -> None:
            prepared = self._take_prepared(request)
            execute(request)
            command = Command()
            command.CopyFrom(request.plan.command)
            kind = command.WhichOneof("command_type") or ""
            if not kind.startswith("register_"):
                return
            named = getattr(command, kind)
            name = (getattr(named, "function_name", None) or named.name).lower()
            self._registered.pop(name, None)
            if prepared and _python_part(command):
                self._registered[name] = _Registration(command, prepared[-1])

        return execute_and_remember

    def _aside(self, work: Callable[[], None]) -> None:
        self._thread.busy = True
        try:
            work()
        finally:
            self._thread.busy = False

    def inherit(self, original: Udfs) -> None:
        """A cloned session has the functions of its original."""
        self._registered = dict(original._registered)
        self._kept.inherit(original._kept)

    def _called_by(self, request: ExecutePlanRequest) -> list[str]:
        text = request.SerializeToString().lower() if self._registered else b""
        return [name for name in self._registered if name.encode() in text]

    def _renew(self, names: list[str]) -> None:
        """After a reload, SQL must not go on with the code that a view or a registration has."""
        self._kept.refresh()
        # That does not reach the driver's workers, which plan for data sources and UDTFs.
        for name in names:
            earlier = self._registered[name]
            command, function = copy.deepcopy(earlier.command), earlier.function
            _python_part(command).command = _command(function.pickled, self._modules_of(function.found))
            if command != earlier.command:
                self._spark.client.execute_command(command)
                self._registered[name] = _Registration(command, function)

    def advice_for(self, failure: str) -> str:
        """Learns from a query's failure what no reading of the code could tell."""
        if "before the server had an executor with the processor" in failure:
            self.environment.forget()
            return "Run this again, which sends packages for that processor."
        file = re.search(r"FileNotFoundError: \[Errno 2\] No such file or directory: '(.+)'", failure)
        if file and os.path.exists(file[1]):
            return (
                "That file is on this machine, and UDFs run on the cluster. Read it in the notebook and let "
                "the UDF use the value, or put it in a wheel for spark.install()."
            )
        missing = re.search(r"ModuleNotFoundError: No module named '([\w.]+)'", failure)
        if not missing or not vars(self).get("_output"):
            return ""
        here = Needs(Trace(), [missing[1]])
        if missing[1] in self._unforeseen or not (here.own or here.needed):
            return 'To give UDFs a package that the notebook lacks: spark.install("PACKAGE")'
        self._unforeseen.add(missing[1])
        return f"UDFs get {missing[1]} from now on, so run this again."


def _follow_plans(kind: Any) -> None:
    to_plan = kind.to_plan

    def to_prepared_plan(self: object, session: object) -> Any:
        plan = to_plan(self, session)
        if udfs := getattr(session, "_udfs", None):
            udfs.prepare(plan, vars(self))
        return plan

    kind.to_plan = to_prepared_plan


def _follow_streams(method: str, part: str) -> None:
    plain = getattr(DataStreamWriter, method)

    @functools.wraps(plain)
    def prepared(writer: Any, *given: object, **named: object) -> Any:
        result = plain(writer, *given, **named)
        if udfs := getattr(writer._session.client, "_udfs", None):
            udfs.prepare(getattr(writer._write_proto, part).python_function, (given, named), for_stream=True)
        return result

    setattr(DataStreamWriter, method, prepared)


def follow_udfs() -> None:
    """Other sessions' functions pass through unchanged."""
    watch_imports()
    for kind in (PythonUDF, PythonUDTF, PythonDataSource):
        _follow_plans(kind)
    _follow_streams("foreachBatch", "foreach_batch")
    _follow_streams("foreach", "foreach_writer")
