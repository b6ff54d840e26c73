"""Which modules travel with a function, and in which state."""

import importlib
import random
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path

import pytest

from spark_on_k8s import ConnectError
from spark_on_k8s._pyspark.loading import session_class
from spark_on_k8s._pyspark.tracing import trace
from spark_on_k8s._pyspark.worker import NotebookModules
from spark_on_k8s._udfs.functions import _marshalled
from spark_on_k8s._udfs.needs import Needs
from spark_on_k8s._udfs.own_modules import is_own, own_module
from support.notebook import write_files


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes files where imports find them, and imports `main`. Packages are installed in site-packages."""
    session_class()  # from then on, imports are watched
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    before = set(sys.modules)

    def load(files):
        write_files(tmp_path, files)
        importlib.invalidate_caches()
        return importlib.import_module("main")

    yield load
    for name in set(sys.modules) - before:
        if str(tmp_path) in repr(sys.modules[name]):
            del sys.modules[name]


def needs_of(value):
    return Needs(trace(value), [])


def stems(files):
    return {Path(file).stem for file in files}


def test_only_functions_that_are_reached_bring_their_imports(project):
    main = project(
        {
            "main.py": """
                import json
                from typing import TYPE_CHECKING
                if TYPE_CHECKING:
                    import hints
                def run(): return helper()
                def helper(): import used
                def plot(): import unused
            """,
            **{f"site-packages/{name}.py": "" for name in ("hints", "used", "unused")},
        }
    )
    needs = needs_of(main.run)
    assert (set(needs.own), needs.needed, stems(needs.imported)) == ({"main"}, set(), {"used"})


def test_a_package_that_a_pickle_names_is_needed(project):
    main = project({"main.py": "from library import Model", "site-packages/library.py": "class Model: pass"})
    model = main.Model()
    needs = needs_of(lambda: model)
    assert (needs.own, stems(needs.needed)) == ({}, {"library"})


def test_relative_imports_and_namespace_packages_are_followed(project):
    main = project(
        {
            "main.py": "from space.tools.a import run",
            "space/tools/__init__.py": "",
            "space/tools/a.py": "def run():\n from . import b\n from ..... import beyond",
            "space/tools/b.py": "",
            "space/tools/c.py": "",
        }
    )
    assert set(needs_of(main.run).own) == {"space", "space.tools", "space.tools.a", "space.tools.b"}


@pytest.mark.parametrize("seed", range(20))
def test_exactly_the_modules_that_calls_can_reach_travel(project, seed):
    chance = random.Random(seed)
    names = ["main", *(f"part{number}" for number in range(8))]
    calls = {name: chance.sample(names, chance.randrange(3)) for name in names}
    files = {
        f"{name}.py": f"def run_{name}():\n pass\n"
        + "".join(f" import {other}; {other}.run_{other}()\n" for other in calls[name])
        + f"def never_called():\n import {chance.choice(names)}\n"
        for name in names
    }
    reached = {"main"}
    for _ in names:
        reached |= {other for name in reached for other in calls[name]}
    assert set(needs_of(project(files).run_main).own) == reached


def answer_on_a_worker(function):
    own, worker = needs_of(function).own["main"], NotebookModules()
    worker.modules["main"] = (own.file, own.is_package, _marshalled(own.code, own.file), own.text)
    module = importlib.util.module_from_spec(worker.find_spec("main"))
    worker.exec_module(module)
    return module.run()


def test_a_module_travels_as_it_is_loaded_whatever_its_file_holds(project):
    main = project({"main.py": "def run(): return 1"})
    for edit in ("def run(: broken", "def run(): return 2"):
        Path("main.py").write_text(edit)
        assert answer_on_a_worker(main.run) == 1
    importlib.reload(main)
    assert answer_on_a_worker(main.run) == 2


def test_what_was_installed_is_not_the_users_own(tmp_path):
    write_files(tmp_path, {"target/a-1.dist-info/RECORD": ""})
    assert is_own("a.b", str(tmp_path / "src/a/b.py"))
    assert not is_own("a.b", str(tmp_path / "target/a/b/__init__.py"))
    assert not is_own("a", "/usr/lib/python3/dist-packages/a.py")
    assert not is_own("random", random.__file__)


def test_a_compiled_module_of_the_users_is_refused_with_the_way_out():
    with pytest.raises(ConnectError, match=r"fast\.so.*build a wheel"):
        own_module(ModuleSpec("fast", None, origin="/src/fast.so"))
