"""A view stays on the server with the code that its UDFs had. This gets their newer code to the workers."""

from __future__ import annotations

import base64
import threading
import warnings
from collections.abc import Callable

from spark_on_k8s._errors import ConnectError
from spark_on_k8s._pyspark.settings import Settings
from spark_on_k8s._pyspark.worker import NEWER_CODE, Modules, pack
from spark_on_k8s._udfs.needs import Trace
from spark_on_k8s._udfs.own_modules import revision


class KeptCode:
    """The code goes in a setting, which Spark hands to each task. So no view has to be made again."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.RLock()
        self._traces: list[Trace] = []
        self._first: Modules = {}
        self._changed: set[str] = set()
        self._revision: object = []

    def keep(self, found: Trace, modules: Modules) -> None:
        with self._lock:
            if modules and found not in self._traces:
                self._traces.append(found)
            self._first = modules | self._first

    def inherit(self, original: KeptCode) -> None:
        with original._lock:
            self._traces, self._first = list(original._traces), dict(original._first)
            self._changed = set(original._changed)

    def refresh(self, modules_of: Callable[[Trace], Modules]) -> None:
        with self._lock:
            if self._revision == (now := [revision(each[0]) for each in self._first.values()]):
                return
            modules: Modules = {}
            for found in self._traces:
                try:
                    modules |= modules_of(found)
                except (ConnectError, OSError, SyntaxError, UnicodeDecodeError) as error:
                    # The query at hand may have nothing to do with it.
                    warnings.warn(f"views keep the earlier code of a UDF: {error}", stacklevel=2)
            self._changed |= {name for name, each in modules.items() if self._first.get(name) != each}
            self._first = modules | self._first
            if self._changed:
                newer = pack({name: modules[name] for name in sorted(self._changed & modules.keys())})
                self._settings.set(NEWER_CODE, base64.b64encode(newer).decode())
            self._revision = now
