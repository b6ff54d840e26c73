"""Finds the modules that a UDF needs: those that its pickle names, and those that its code may import."""

from __future__ import annotations

import dis
import functools
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from importlib.util import resolve_name
from types import CodeType

from spark_on_k8s._udfs.own_modules import OwnModule, find, is_own, nested, own_module

_ON_EVERY_WORKER = {"__main__", "pyspark", "py4j", "spark_on_k8s", *sys.stdlib_module_names}
_LOADS = {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_ATTR", "LOAD_METHOD"}


@dataclass(frozen=True)
class Trace:
    """What a pickle refers to by name, and the functions that are in it whole, each with its package."""

    modules: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    functions: tuple[tuple[CodeType, str], ...] = ()


@functools.lru_cache(4096)
def _read(code: CodeType) -> tuple[list[str], set[str]]:
    """What it imports, with dots before a relative name, and the names that it uses."""
    imports, names = [], set()
    steps = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    for at, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            module = "." * steps[at - 2].argval + step.argval
            imports += [
                module,
                *(f"{module}{'.' if step.argval else ''}{each}" for each in steps[at - 1].argval or ()),
            ]
        # A package that merely offers a name does not use it.
        offered = (
            code.co_name == "<module>"
            and step.opname == "IMPORT_FROM"
            and steps[at + 1].argval == step.argval
        )
        if step.opname in _LOADS or (step.opname == "IMPORT_FROM" and not offered):
            names.add(step.argval)
    return imports, names


class Needs:
    """An own module's function counts only once some code that counts has used its name."""

    def __init__(self, found: Trace, more_modules: Iterable[str]) -> None:
        self.own: dict[str, OwnModule] = {}
        # Files of installed packages. A pickle cannot be loaded without the first.
        self.needed: set[str] = set()
        self.imported: set[str] = set()
        self._names = set(found.names)
        self._unreached: list[tuple[CodeType, str]] = []
        for name in sorted([*found.modules, *more_modules]):
            self._add(name, self.needed)
        reached = list(found.functions)
        while True:
            for code, package in reached:
                self._follow(code, package)
            reached = [
                each for each in self._unreached if each[0].co_name in self._names or "<" in each[0].co_name
            ]
            self._unreached = [each for each in self._unreached if each not in reached]
            if not reached:
                return

    def _add(self, name: str, files: set[str]) -> None:
        parts = name.split(".")
        if parts[0] in _ON_EVERY_WORKER:
            return
        spec: ModuleSpec | None = None
        namespaces = []
        for depth in range(len(parts)):
            if not (spec := find(".".join(parts[: depth + 1]), spec)):
                return
            if not spec.has_location or not spec.origin:
                namespaces.append(spec)
            elif not is_own(spec.name, spec.origin):
                files.add(spec.origin)
            else:
                for each in [*namespaces, spec]:
                    self._add_own(each)

    def _add_own(self, spec: ModuleSpec) -> None:
        if spec.name in self.own:
            return
        module = self.own[spec.name] = own_module(spec)
        imports, names = _read(module.code)
        self._names |= names
        self._unreached += [(each, spec.parent or "") for each in nested(module.code)]
        if "metadata" in names or any("importlib.metadata" in each for each in imports):
            self.imported.add(module.file)  # it may ask for the version of its editable install
        for name in self._absolute(imports, spec.parent or ""):
            # What a loaded module has not imported is under a condition, such as TYPE_CHECKING.
            if name in sys.modules or spec.name not in sys.modules:
                self._add(name, self.imported)

    def _follow(self, code: CodeType, package: str) -> None:
        imports, names = _read(code)
        self._names |= names
        for name in self._absolute(imports, package):
            self._add(name, self.imported)
        for each in nested(code):
            self._follow(each, package)

    @staticmethod
    def _absolute(imports: list[str], package: str) -> list[str]:
        depth = package.count(".") + bool(package)
        return [resolve_name(name, package) for name in imports if len(name) - len(name.lstrip(".")) <= depth]
