"""Pickles a value as PySpark does, to learn what the pickle refers to."""

from __future__ import annotations

from types import CodeType, FunctionType, ModuleType
from typing import Any

from pyspark.cloudpickle import CloudPickler

from spark_on_k8s._udfs.needs import Trace


class _Nowhere:
    def write(self, _: bytes) -> None:
        pass


class _Tracer(CloudPickler):
    def __init__(self) -> None:
        super().__init__(_Nowhere())  # type: ignore[no-untyped-call, unused-ignore]
        self.modules: set[str] = set()
        self.names: set[str] = set()
        self.functions: list[tuple[CodeType, str]] = []

    def reducer_override(self, obj: Any) -> Any:
        by_value = super().reducer_override(obj)  # type: ignore[no-untyped-call, unused-ignore]
        if by_value is not NotImplemented:
            if isinstance(obj, FunctionType):
                self.functions.append((obj.__code__, obj.__globals__.get("__package__") or ""))
        elif isinstance(obj, ModuleType):
            self.modules.add(obj.__name__)
        elif isinstance(obj, type | FunctionType):
            self.modules.add(obj.__module__)
            self.names.add(obj.__qualname__.partition(".")[0])
        elif callable(obj) and isinstance(module := getattr(obj, "__module__", None), str):
            self.modules.add(module)  # such as a compiled function, or one under functools.cache
            self.names.add(str(getattr(obj, "__name__", "")))
        return by_value


def trace(value: object) -> Trace:
    tracer = _Tracer()
    tracer.dump(value)  # type: ignore[no-untyped-call, unused-ignore]
    return Trace(frozenset(tracer.modules), frozenset(tracer.names), tuple(tracer.functions))
