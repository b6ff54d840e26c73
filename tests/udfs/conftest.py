from types import SimpleNamespace

import pytest

from support.cli import Cli
from support.cluster import APART, Namespace
from support.notebook import Notebook
from support.pythons import notebook_python, with_network


@pytest.fixture(scope="package")
def server(cluster, tmp_path_factory):
    """On the plain image, under Pod Security `restricted` and with a token. Its pods have no route out."""
    cli = Cli(
        tmp_path_factory.mktemp("udfs"),
        cluster.user_kubeconfig,
        SPARK_CONNECT_TOKEN="sesame",
        **with_network(cluster),
    )
    with Namespace(cluster) as namespace:
        cluster.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
        namespace.secret("login", token="sesame")
        notebook = Notebook(cli, namespace, notebook_python(cluster))
        options = ["--run-as-user", "12345", "--access", "token", "--token-from-secret", "login:token"]
        made = notebook.up(
            *cluster.plain,
            *APART,
            *options,
            "--executor-memory-overhead",
            "1g",
            "--driver-memory-overhead",
            "1g",
        )
        yield SimpleNamespace(
            cli=cli, namespace=namespace, notebook=notebook, app_id=made["server"]["run"]["app_id"]
        )


@pytest.fixture
def notebook(server, tmp_path):
    """One that works in an empty folder."""
    return Notebook(server.cli, server.namespace, server.notebook.python, tmp_path)
