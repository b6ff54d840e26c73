import os
from types import SimpleNamespace
from unittest import mock

import pytest

import spark_on_k8s
from support.cli import BINARY, Cli
from support.cluster import APART, Namespace
from support.notebook import Notebook


@pytest.fixture(scope="package")
def server(cluster, tmp_path_factory):
    """On the plain image, with a disk, and with its driver and its executor on different nodes."""
    cli = Cli(tmp_path_factory.mktemp("data"), cluster.user_kubeconfig)
    with Namespace(cluster) as namespace, namespace.disks() as storage_class:
        notebook = Notebook(cli, namespace)
        made = notebook.up(*cluster.plain, *APART, "--disk", "2g", "--disk-class", storage_class)
        app_id = made["server"]["run"]["app_id"]
        yield SimpleNamespace(
            cli=cli, namespace=namespace, notebook=notebook, target=notebook.target, app_id=app_id
        )


@pytest.fixture
def spark(server, tmp_path, monkeypatch):
    """A session from the SDK in this process, which works in an empty folder."""
    monkeypatch.chdir(tmp_path)
    with (
        mock.patch.dict(os.environ, server.cli.env | {"PATH": str(BINARY.parent)}, clear=True),
        spark_on_k8s.session("a", namespace=server.namespace.name, progress=False) as session,
    ):
        yield session


@pytest.fixture
def notebook(cli, namespace):
    return Notebook(cli, namespace)
