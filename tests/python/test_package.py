import ast
import graphlib
import shutil

import pytest

import spark_on_k8s
from support.cli import ROOT


def test_import_loads_nothing_else(python_output):
    source = "import sys; before = set(sys.modules); import spark_on_k8s; print(set(sys.modules) - before)"
    assert python_output(source) == "{'spark_on_k8s'}"


def test_every_public_name_needs_only_the_standard_library(python_output):
    source = """
import sys
before = set(sys.modules)
from spark_on_k8s import *
import spark_on_k8s.connect_server
print({name.partition(".")[0] for name in set(sys.modules) - before} - set(sys.stdlib_module_names))"""
    assert python_output(source) == "{'spark_on_k8s'}"


def test_version_is_the_binarys():
    assert spark_on_k8s.__version__ == (ROOT / "VERSION").read_text().strip()


def test_the_bundled_binary_wins_over_path(tmp_path, python_output):
    package = shutil.copytree(ROOT / "python/spark_on_k8s", tmp_path / "spark_on_k8s")
    bundled = package / "_bin/spark-on-k8s"
    bundled.parent.mkdir()
    bundled.write_text("#!/bin/sh\necho spark-on-k8s 9.8.7\n")
    bundled.chmod(0o755)
    assert python_output("import spark_on_k8s; print(spark_on_k8s.__version__)") == "9.8.7"


def test_a_missing_binary_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "/nonexistent")
    with pytest.raises(FileNotFoundError, match="nor on PATH"):
        spark_on_k8s.ConnectServerConfig(image="spark")


def test_a_binary_that_dies_is_reported_with_what_it_said(tmp_path, monkeypatch, capsys):
    (tmp_path / "spark-on-k8s").write_text("#!/bin/sh\necho no such library >&2\nexit 127\n")
    (tmp_path / "spark-on-k8s").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(spark_on_k8s.ConnectServerError, match="ended with code 127"):
        spark_on_k8s.SparkOnK8S().list_connect_servers()
    assert "no such library" in capsys.readouterr().err


def test_without_pyspark_a_session_says_how_to_install_it(python_output):
    source = """
import sys, spark_on_k8s
sys.modules["grpc"] = None
try:
    spark_on_k8s.session("analysis", image="spark")
except spark_on_k8s.ConnectError as error:
    print(error)"""
    assert "-m pip install 'pyspark-client>=4,<5'" in python_output(source)  # the installed distribution
    with_none = "import sys; sys.path[:] = [folder for folder in sys.path if 'site-packages' not in folder]"
    assert "-m pip install 'pyspark-client>=4,<5'" in python_output(with_none + source)


def test_the_private_command_is_not_advertised(offline):
    assert "bridge" not in offline("--help").stdout


def test_no_module_imports_itself_by_way_of_others():
    package = ROOT / "python/spark_on_k8s"
    graph = {
        ".".join(path.relative_to(package).with_suffix("").parts): {
            node.module.partition(".")[2]
            for node in ast.walk(ast.parse(path.read_text()))
            if isinstance(node, ast.ImportFrom) and node.module.startswith("spark_on_k8s.")
        }
        for path in package.rglob("*.py")
    }
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("_bridge.process") < order.index("_named")
