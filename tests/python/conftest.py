import json
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
import yaml

from support.cli import BINARY, ROOT, Background


@pytest.fixture(autouse=True)
def _own_environment(tmp_path, monkeypatch):
    """This process, and those it starts, find the package, the binary under test, and no cluster."""
    variables = {"HOME": str(tmp_path), "PATH": str(BINARY.parent), "PYTHONPATH": str(ROOT / "python")}
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ, variables, clear=True):
        yield
        monkeypatch.undo()  # done later, it would bring back the values above


@pytest.fixture
def kubeconfig(cluster, tmp_path):
    """Writes a kubeconfig for `user` whose context is in a namespace; `edit` may change it first."""

    def write(namespace, edit=lambda config: None):
        config = yaml.safe_load(Path(cluster.user_kubeconfig).read_text())
        config["contexts"][0]["context"]["namespace"] = str(namespace)
        edit(config)
        path = tmp_path / f"{namespace}.conf"
        path.write_text(json.dumps(config))
        return path

    return write


@pytest.fixture
def home(kubeconfig, namespace):
    """A namespace that is also the environment's default."""
    os.environ["KUBECONFIG"] = str(kubeconfig(namespace))
    return namespace


@pytest.fixture
def on_shared(shared, kubeconfig):
    """The environment of the shared server's owner, so that session("shared") attaches to it."""
    os.environ.update(HOME=str(shared.cli.home), KUBECONFIG=str(kubeconfig(shared.namespace)))
    return shared


@pytest.fixture
def small(cluster):
    return {
        "image": cluster.image,
        "driver_cpu": "100m",
        "executors": 1,
        "spark_conf": {"spark.kubernetes.executor.request.cores": "100m"},
    }


@pytest.fixture
def unplaced():
    """The setting for a server that no node takes: real to the API, at no cost."""
    return {"driver_node_selector": {"example.com/pool": "none"}}


@pytest.fixture
def python():
    """Starts another interpreter on some source, in a process group of its own."""
    # A test run in a shell's background ignores SIGINT, and would pass that on.
    start = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    return lambda source: Background([sys.executable, "-u", "-c", start + source], start_new_session=True)


@pytest.fixture
def python_output():
    return lambda source: subprocess.check_output([sys.executable, "-c", source], text=True).strip()
