import fcntl
import os
from types import SimpleNamespace

import pytest

from support import cluster as sandbox
from support.cli import Cli


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "cluster" in item.fixturenames:
            item.add_marker(pytest.mark.cluster)
    # Last, since the controllers take a while to find the API server again.
    items.sort(key=lambda item: item.get_closest_marker("disruptive") is not None)


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    if not sandbox.is_up():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "the local cluster is not up: ./dev cluster up"
        )
    return sandbox.Cluster(tmp_path_factory.mktemp("admin"))


@pytest.fixture(autouse=True)
def _take_turns(request):
    """Several test runs may share the cluster, but not while one of them cuts it off."""
    if "cluster" not in request.fixturenames:
        yield
        return
    with open(request.getfixturevalue("cluster").home / "tests.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if request.node.get_closest_marker("disruptive") else fcntl.LOCK_SH)
        yield


@pytest.fixture
def offline(tmp_path):
    """The binary, with no cluster configured."""
    return Cli(tmp_path)


@pytest.fixture
def cli(cluster, tmp_path):
    """The binary as `user`, who has only what `namespace setup` grants."""
    return Cli(tmp_path, cluster.user_kubeconfig)


@pytest.fixture
def namespace(cluster):
    with sandbox.Namespace(cluster) as made:
        yield made


@pytest.fixture(scope="session")
def shared(cluster, tmp_path_factory):
    """One ready server with default settings, named `shared`, for tests that do it no harm.

    `target` is the arguments that choose it; `receipt` is its receipt file.
    """
    cli = Cli(tmp_path_factory.mktemp("shared"), cluster.user_kubeconfig)
    with sandbox.Namespace(cluster) as namespace:
        target = ["shared", "-n", namespace.name]
        server = cli.json("connect run", *target, *cluster.small, "--", "/bin/true")["server"]
        (receipt,) = cli.home.rglob("receipt.json")
        yield SimpleNamespace(
            cli=cli,
            namespace=namespace,
            target=target,
            server=server,
            app_id=server["run"]["app_id"],
            receipt=receipt,
        )
