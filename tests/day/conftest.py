from types import SimpleNamespace

import pytest

from support.cli import Cli
from support.cluster import APART, Namespace
from support.notebook import Notebook
from support.pythons import with_network


@pytest.fixture(scope="package")
def server(cluster, tmp_path_factory):
    """On the plain image, with a disk. Its namespace is not the context's."""
    cli = Cli(tmp_path_factory.mktemp("day"), cluster.user_kubeconfig, **with_network(cluster))
    with Namespace(cluster) as namespace, namespace.disks() as storage_class:
        notebook = Notebook(cli, namespace)
        notebook.up(*cluster.plain, *APART, "--disk", "2g", "--disk-class", storage_class)
        yield SimpleNamespace(cli=cli, namespace=namespace, notebook=notebook)
