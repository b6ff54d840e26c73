import json

import pytest

from parity.configs import kubeconfig
from parity.network import Gateway, Nowhere
from parity.world import World
from support.cli import Cli


@pytest.fixture(scope="session")
def world(cluster, tmp_path_factory):
    with World(cluster, tmp_path_factory.mktemp("world")) as made:
        made.build()
        yield made


@pytest.fixture(scope="session")
def server(world, shared):
    """The shared server, which the table's identities may use too."""
    world.admit(shared.namespace)
    return shared


@pytest.fixture
def scripted(tmp_path):
    """A server that has no pods, until a test gives it another script."""
    empty = {"kind": "PodList", "metadata": {"resourceVersion": "1"}, "items": []}
    with Gateway(Nowhere(), tmp_path, lambda exchange: exchange.reply(200, empty)) as gateway:
        gateway.list_nothing = gateway.script
        yield gateway


@pytest.fixture
def client(tmp_path):
    """Makes the binary with a kubeconfig for these entries."""

    def make(cluster, user=None, namespace="spark"):
        file = tmp_path / "config"
        file.write_text(json.dumps(kubeconfig(cluster, user or {}, {"namespace": str(namespace)})))
        return Cli(tmp_path, file)

    return make
