"""Meets each function that PySpark pickles for a session, and sees to it that the workers can run it."""

from __future__ import annotations

import contextlib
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

from pyspark.sql.connect.proto import Command, ExecutePlanRequest
from pyspark.sql.connect.session import SparkSession

from spark_on_k8s._bridge.storage import ServerStorage
from spark_on_k8s._protocol import Capability, Setting, Sign
from spark_on_k8s._pyspark import worker
from spark_on_k8s._pyspark.settings import Settings
from spark_on_k8s._pyspark.tracing import trace
from spark_on_k8s._udfs.environment import Environment
from spark_on_k8s._udfs.kept_code import KeptCode
from spark_on_k8s._udfs.needs import Needs, Trace
from spark_on_k8s._udfs.output import UdfOutput

_REMEMBERED_TRACES = 256
_KEEPING_COMMANDS = ("create_dataframe_view", "register_function", "register_table_function")
_worker_source = functools.cache(lambda: inspect.getsource(worker))


@functools.lru_cache(1024)
def _marshalled(code: CodeType, _file: str) -> bytes:
    """Once for each, since marshal's bytes vary, and other bytes would make Spark miss its cached rows."""
    return marshal.dumps(code)


def _python_part(command: Command) -> Any:
    """The part of a registration that holds its pickle; None for a Java function."""
    named = getattr(command, command.WhichOneof("command_type") or "")
    return next((value for part, value in named.ListFields() if part.name.startswith("python_")), None)


def _command(pickled: bytes, modules: worker.Modules) -> bytes:
    return pickle.dumps(worker.Command(_worker_source(), worker.pack(modules) if modules else b"", pickled))


@dataclass(frozen=True)
class _Prepared:
    pickled: bytes
    found: Trace
    modules: worker.Modules


@dataclass(frozen=True)
class _Registration:
    """A function that SQL calls by name, as the server has it."""

    command: Command
    function: _Prepared


class Udfs:
    def __init__(self, spark: SparkSession, storage: ServerStorage, settings: Settings) -> None:
        self.environment = Environment(storage, settings)
        self._spark, self._settings = spark, settings
        self._traces: dict[bytes, Trace] = {}
        self._unforeseen: set[str] = set()
        self._registered: dict[str, _Registration] = {}
        self._kept = KeptCode(settings)
        self._thread = threading.local()

    @cached_property
    def _output(self) -> UdfOutput | None:
        """None for a server that keeps to its image's Python."""
        takes_python = Capability.PYTHON in self._settings.given(Setting.EXTENSION)
        return UdfOutput(self._spark) if takes_python else None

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

    def _modules_of(self, found: Trace, for_stream: bool = False) -> worker.Modules:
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

    @contextlib.contextmanager
    def around_query(self, request: ExecutePlanRequest) -> Iterator[None]:
        prepared, called = self._take_prepared(request), []
        if not getattr(self._thread, "busy", False):
            called = self._called_by(request)
            self._aside(lambda: self._renew(called))
        try:
            yield
        finally:
            if (called or prepared) and self._output:
                self._aside(self._output.show)

    @contextlib.contextmanager
    def around_registration(self, request: ExecutePlanRequest) -> Iterator[None]:
        """Remembers a function or a data source, once the server has taken it."""
        prepared = self._take_prepared(request)
        yield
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
        modules_of = functools.cache(self._modules_of)
        self._kept.refresh(modules_of)
        # That does not reach the driver's workers, which plan for data sources and UDTFs.
        for name in names:
            earlier = self._registered[name]
            command, function = copy.deepcopy(earlier.command), earlier.function
            _python_part(command).command = _command(function.pickled, modules_of(function.found))
            if command != earlier.command:
                self._spark.client.execute_command(command)
                self._registered[name] = _Registration(command, function)

    def advice_for(self, failure: str) -> str:
        """Learns from a query's failure what no reading of the code could tell."""
        if Sign.OTHER_PROCESSOR in failure:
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
