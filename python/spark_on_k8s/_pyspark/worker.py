"""Runs in Spark's Python workers, before each task's UDF is loaded. It travels as text within that UDF."""

from __future__ import annotations

import base64
import marshal
import pickle
import sys
import zlib
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any, TextIO

# By name: the file, whether it is a package, the compiled code and the text.
Modules = dict[str, tuple[str, bool, bytes, str]]
# Spark keeps a setting with "secret" in its name out of its UI and its event logs.
NEWER_CODE = "spark.sparkOnK8s.newerCode.secret"
LINES_A_TASK = 20
LONGEST_LINE = 20_000
_LOG_MARKER = "PYTHON_WORKER_LOGGING:"
_DRIVERS_WORKERS = (
    "pyspark.sql.worker.",
    "pyspark.sql.streaming.python_streaming_source",
    "pyspark.sql.connect.streaming.worker.",
)


def pack(modules: Modules) -> bytes:
    return zlib.compress(pickle.dumps(modules), 1)


class Command:
    """Pickles as a call of `load`. `own_source` is this file's text."""

    def __init__(self, own_source: str, modules: bytes, pickled: bytes) -> None:
        self._variables = {"source": own_source, "modules": modules, "pickled": pickled}

    def __reduce__(self) -> tuple[Any, ...]:
        call = (
            "exec(source, names := {'__name__': 'spark_on_k8s'}) or names['load'](source, modules, pickled)"
        )
        return eval, (call, self._variables)


class NotebookModules:
    """Finds and loads the user's own modules, from what the notebook sent."""

    def __init__(self) -> None:
        self.modules: Modules = {}

    def update(self, modules: Modules) -> None:
        # A worker serves many tasks, and any module may hold on to objects of one that has changed.
        if any(name in sys.modules and self.modules.get(name) != each for name, each in modules.items()):
            for name in [*self.modules, *modules]:
                sys.modules.pop(name, None)
        self.modules.update(modules)

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self.modules:
            return None
        file, is_package, _code, _text = self.modules[name]
        loader: Any = self
        spec = ModuleSpec(name, loader, origin=file, is_package=is_package)
        spec.has_location = bool(file)
        return spec

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(marshal.loads(self.modules[module.__name__][2]), vars(module))

    def get_source(self, name: str) -> str:
        return self.modules[name][3]


class BoundedLog:
    """Spark stores each line that it captures, and a UDF may print for a billion rows."""

    def __init__(self, stream: TextIO) -> None:
        self.stream, self._lines = stream, 0

    def write(self, text: str) -> int:
        if text.startswith(_LOG_MARKER) and not text.endswith(":\n"):  # the latter ends a task's log
            self._lines += 1
            if self._lines > LINES_A_TASK + 1 or len(text) > LONGEST_LINE:
                return len(text)
            if self._lines > LINES_A_TASK:
                text = self._last_line(text)
        return self.stream.write(text)

    @staticmethod
    def _last_line(text: str) -> str:
        import json

        start = text.index("{")
        words = {
            "logger": "stderr",
            "msg": f"(a task printed more than {LINES_A_TASK} lines; the rest are left out)",
        }
        return text[:start] + json.dumps(json.loads(text[start:]) | words) + "\n"

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def _plans_for_executors() -> bool:
    frame: FrameType | None = sys._getframe()
    while frame:
        name = getattr(frame.f_globals.get("__spec__"), "name", "")
        if name.startswith(_DRIVERS_WORKERS):
            return True
        frame = frame.f_back
    return False


def _pass_on(own_source: str, finder: NotebookModules) -> None:
    """The driver's workers pickle a data source's parts, or a batch's UDFs, anew for the executors."""
    from pyspark.serializers import CloudPickleSerializer

    serializer: Any = CloudPickleSerializer
    dumps = serializer.dumps

    def dumps_with_modules(self: object, value: object) -> bytes:
        pickled: bytes = dumps(self, value)
        if not any(name.encode() in pickled for name in finder.modules):
            return pickled
        return pickle.dumps(Command(own_source, pack(finder.modules), pickled))

    serializer.dumps = dumps_with_modules


def _newer_modules() -> Any:
    from pyspark.taskcontext import TaskContext

    task = TaskContext.get()
    newer = task and task.getLocalProperty(NEWER_CODE)
    return pickle.loads(zlib.decompress(base64.b64decode(newer))) if newer else {}


def load(own_source: str, modules: bytes, pickled: bytes) -> Any:
    # This text is run anew each time, so earlier objects are known by their class's name.
    finder: Any = next((each for each in sys.meta_path if type(each).__name__ == "NotebookModules"), None)
    if modules and not finder:
        sys.meta_path.insert(0, finder := NotebookModules())
        if _plans_for_executors():
            _pass_on(own_source, finder)
    if modules:
        finder.update(pickle.loads(zlib.decompress(modules)) | _newer_modules())
    sys.stdout = BoundedLog(getattr(sys.stdout, "stream", sys.stdout))
    return pickle.loads(pickled)
