"""What release 0.1.0 left on a user's disk and in the cluster must keep working. These files never change.

The folder holds what that release wrote and requested, with `fixture-` words for what differs by run.
"""

import base64
import hashlib
import json
from pathlib import Path

import pytest
import yaml

from support.cluster import Namespace
from support.spark import tunnel

FILES = Path(__file__).parent / "0.1.0"


def cluster_key(cluster):
    entry = yaml.safe_load(Path(cluster.user_kubeconfig).read_text())["clusters"][0]["cluster"]
    authority = base64.b64decode(entry["certificate-authority-data"]).decode().replace("\n", "")
    return hashlib.sha256(f"{entry['server']}\n{authority}".encode()).hexdigest()[:24]


@pytest.fixture
def released(cli, cluster):
    """The namespace, the running server `kept` and its state folder, as 0.1.0 made them."""
    with Namespace(cluster, prepared=False) as namespace:
        values = {"namespace": namespace.name, "image": cluster.image, "cluster": cluster_key(cluster)}

        def read(name):
            text = (FILES / name).read_text()
            for word, value in values.items():
                text = text.replace(f"fixture-{word}", value)
            return text

        cluster.kubectl("apply", "-f", "-", input=read("namespace.yaml"))
        owners = []
        for role, manifest in zip(
            ("driver", "headless", "connect"), json.loads(read("objects.json")), strict=True
        ):
            manifest["metadata"]["ownerReferences"] = owners
            made = json.loads(
                namespace.kubectl("create", "-f", "-", "-o", "json", input=json.dumps(manifest))
            )["metadata"]
            values[f"{role}-uid"] = made["uid"]
            owners = owners or [
                {
                    "apiVersion": "v1",
                    "kind": "Pod",
                    "name": made["name"],
                    "uid": made["uid"],
                    "controller": True,
                }
            ]

        state = cli.home / ".local/state/spark-on-k8s"
        folder = state / "servers" / values["cluster"] / namespace.name / "kept"
        folder.mkdir(parents=True)
        for name in ("server.json", "receipt.json"):
            (folder / name).write_text(read(name))
        # A name's search for a port starts here. Another name has claimed that one, so `kept` has the next.
        claim = read("port-claim")
        first = int(hashlib.sha256(claim.encode()).hexdigest()[:7], 16)
        taken, namespace.port = (20000 + (first + step) % 10000 for step in (0, 1))
        (state / "ports").mkdir()
        (state / "ports" / str(taken)).write_text(claim.replace("/kept", "/other"))
        (state / "ports" / str(namespace.port)).write_text(claim)
        namespace.receipt = folder / "receipt.json"
        yield namespace


def test_up_sql_replace_and_down(cli, released):
    target = ["kept", "-n", released]
    old_id = json.loads((FILES / "server.json").read_text())["app_id"]
    query = (
        "SELECT sum(id) AS total, reflect('java.lang.System', 'getenv', 'COLOUR') AS colour FROM range(100)"
    )
    answer = "total,colour\n4950,red\n"

    with tunnel(cli, *target, "--idle-timeout", "1h") as up:
        assert (up.server["run"]["app_id"], up.created, up.port, up.warnings) == (
            old_id,
            False,
            released.port,
            [],
        )
    assert cli("connect sql --format csv", released.receipt, query).stdout == answer

    with tunnel(cli, *target, "--replace") as up:
        assert (up.created, up.port) == (True, released.port)
    assert cli("connect sql --format csv", *target, query).stdout == answer
    assert (
        "partitions,7" in cli("connect sql --format csv", *target, "SET spark.sql.shuffle.partitions").stdout
    )
    (driver,) = released.get("pods", "-l", "spark-role=driver,team=data")["items"]
    assert old_id not in driver["metadata"]["name"]
    assert driver["spec"]["tolerations"][0]["key"] == "spot"

    cli("connect down", *target)
    assert released.remains() == []
