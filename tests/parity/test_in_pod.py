"""kubectl and the binary inside a pod, with its service account."""

import json
import shutil
import sysconfig

import pytest

from parity.configs import kubeconfig
from support.cli import BINARY
from support.spark import Neighbour

LIBRARIES = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}"


@pytest.fixture(scope="module")
def pod(cluster, world, tmp_path_factory):
    """The nodes share this machine's files, so the pod can mount both programs and their libraries."""
    folder = tmp_path_factory.mktemp("in-pod")
    shutil.copy(BINARY, folder / "spark-on-k8s")
    settings = {
        "server": f"https://{world.values['API']}",
        "certificate-authority-data": world.values["CA_DATA"],
    }
    alice = {
        f"client-{kind}-data": world.values[f"ALICE_{name}_DATA"]
        for kind, name in [("certificate", "CRT"), ("key", "KEY")]
    }
    for name, config in {
        "bare": kubeconfig(settings, alice, {}),
        "whole": kubeconfig(settings, alice, {"namespace": world.other.name}),
        "unchosen": kubeconfig(settings, alice, {"namespace": world.other.name}, current=False),
    }.items():
        (folder / name).write_text(json.dumps(config))
    mounts = {"/given": folder, "/kubectl": cluster.kubectl_path, LIBRARIES: LIBRARIES}
    names = {path: f"host-{number}" for number, path in enumerate(mounts)}
    container = {
        "securityContext": {"runAsUser": 0},
        "volumeMounts": [{"name": names[path], "mountPath": path, "readOnly": True} for path in mounts],
    }
    volumes = [{"name": names[path], "hostPath": {"path": str(source)}} for path, source in mounts.items()]
    yield Neighbour(world.main, container=container, volumes=volumes, serviceAccountName="robot")
    world.main.kubectl("delete", "pod", "neighbour", "--wait=false")


@pytest.mark.parametrize(
    ("variable", "identity", "namespace"),
    [
        ("KUBECONFIG=", "ROBOT", "MAIN"),
        ("POD_NAMESPACE={OTHER}", "ROBOT", "OTHER"),
        ("KUBECONFIG=/given/whole", "ALICE", "OTHER"),
        ("KUBECONFIG=/given/bare", "ALICE", "MAIN"),
        ("KUBECONFIG=/given/unchosen", "ROBOT", "MAIN"),
    ],
)
def test_both_agree_inside_a_pod(world, pod, variable, identity, namespace):
    def run(command):
        return pod.run("env", "HOME=/tmp", variable.format_map(world.values), *command.split())

    identity, namespace = world.values[identity], world.values[namespace]
    assert run("/kubectl auth whoami -o jsonpath={.status.userInfo.username}").stdout == identity
    assert run("/kubectl get pods -o jsonpath={.items[0].metadata.namespace}").stdout == namespace
    assert f'User "{identity}" cannot list' in run("/given/spark-on-k8s connect server list -A").stderr
    assert (
        json.loads(run("/given/spark-on-k8s connect server list -o json").stdout)["items"][0]["namespace"]
        == namespace
    )


def test_in_cluster_can_be_forced_and_carries_a_query(world, pod, server):
    script = 'echo "$0" >/tmp/server.json; exec /given/spark-on-k8s connect "$@"'
    forced = [
        "env",
        "KUBECONFIG=/given/whole",
        "SPARK_ON_K8S_IN_CLUSTER=true",
        "bash",
        "-c",
        script,
        server.receipt.read_text(),
    ]
    assert f'User "{world.values["ROBOT"]}"' in pod.run(*forced, "server", "list", "-A").stderr
    done = pod.run(*forced, "sql", "/tmp/server.json", "SELECT sum(id) s FROM range(100)", "--format=csv")
    assert done.stdout == "s\n4950\n", done.stderr
