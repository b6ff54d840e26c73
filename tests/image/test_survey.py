"""The script that `image check` sends to an executor, run on packages that pip installed as in an image."""

import base64
import json
import subprocess
import sys
import zipfile

import pytest

from support.cli import ROOT
from support.images import make_wheel

PACKAGES = {
    "scikit-triple": ({"sktriple/__init__.py": "", "tests/__init__.py": "1 / 0", "x.libs/y.so": ""}, []),
    "acme-units": ({"acme/units/__init__.py": "", "acme/units/extra.py": "1 / 0"}, []),
    "plotter": ({"plotter/__init__.py": "", "plotlab.py": "1 / 0"}, ["absent ; extra == 'all'"]),
    "types-only": ({"only-stubs/__init__.pyi": ""}, []),
    "needy": ({"needy.py": "import absent"}, ["absent>=2", "plotter>=2", "acme-units", "pyspark>=9"]),
    "crasher": ({"crasher.py": "import os; os.kill(os.getpid(), 9)"}, []),
    "on-spark": ({"on_spark.py": "import from_spark"}, []),
    "hidden": ({"hidden.py": ""}, []),
}


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    home = tmp_path_factory.mktemp("survey")
    for name, (files, requires) in PACKAGES.items():
        make_wheel(home / "wheels", name, "1.0", files, requires)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-deps", "--target", home / "site"]
    subprocess.run([*pip, *home.glob("wheels/*")], check=True, capture_output=True)
    (home / "spark/python/lib").mkdir(parents=True)
    with zipfile.ZipFile(home / "spark/python/lib/pyspark.zip", "w") as archive:
        archive.writestr("from_spark.py", "")
    (home / "earlier").mkdir()
    (home / "earlier/hidden.py").touch()

    def ask(name, extras="", marker=""):
        question = base64.b64encode(
            json.dumps(["packages", [f"{name}[{extras}]{marker and '; ' + marker}"], {}]).encode()
        ).decode()
        source = (ROOT / "src/image/assets/survey.py").read_text() + f"answer('{question}')"
        path = {"PYTHONPATH": f"{home}/earlier:{home}/site", "SPARK_HOME": f"{home}/spark"}
        seen = json.loads(subprocess.check_output([sys.executable, "-c", source], env=path))[0]
        return {
            key: seen[key]
            for key in ("version", "modules", "import_error", "unmet", "applies")
            if key in seen
        }

    return ask


@pytest.mark.parametrize(
    ("name", "modules"),
    [
        ("scikit-triple", ["sktriple"]),
        ("acme-units", ["acme.units"]),
        ("plotter", ["plotter"]),
        ("on-spark", ["on_spark"]),
        ("types-only", []),
    ],
)
def test_a_distribution_is_imported_by_the_names_that_users_import(ask, name, modules):
    assert ask(name) == {"version": "1.0", "modules": modules, "import_error": "", "unmet": []}


def test_a_failed_import_comes_with_its_cause(ask):
    needy = ask("needy")
    assert needy["import_error"] == "ModuleNotFoundError: No module named 'absent'"
    assert needy["unmet"] == ["absent>=2", "plotter>=2"]
    assert ask("crasher")["import_error"] == "ended by signal 9"
    assert "another hidden comes first" in ask("hidden")["import_error"]


def test_markers_and_extras_are_judged_by_that_python(ask):
    assert ask("plotter", marker="python_version < '3'") == {"applies": False}
    assert ask("plotter", "all", "python_version >= '3'")["unmet"] == ["absent"]
    assert ask("absent") == {}
