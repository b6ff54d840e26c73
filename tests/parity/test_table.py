"""kubectl and the binary get the same kubeconfigs, against the real cluster and real proxies."""

import re
import subprocess
from string import Template

import pytest

from parity.case import NO_CA, TOKEN, Case, pair
from parity.cases import CASES
from parity.configs import Plugin
from parity.trial import Trial
from support.cli import eventually


def cases(wanted):
    return pytest.mark.parametrize("case", [c for c in CASES if wanted(c)], ids=lambda case: case.name)


@cases(lambda case: True)
def test_both_agree_on_success_identity_and_namespace(cluster, world, case, tmp_path):
    trial = Trial(world, case, tmp_path)
    identity, namespace = (
        Template(text).substitute(world.values) for text in (case.identity, case.namespace)
    )
    expected = None if case.error else (namespace != "default", identity, namespace)
    ours = trial.our_outcome()
    assert trial.kubectl_outcome() == expected
    assert ours == expected, trial.done.stderr
    assert case.error in trial.done.stderr


@cases(lambda case: case.streams)
def test_a_query_and_a_log_get_through(cluster, world, server, case, tmp_path):
    trial = Trial(world, case, tmp_path)
    query = trial.ours("connect sql --format csv", server.receipt, "SELECT sum(id) s FROM range(100)", code=0)
    assert query.stdout == "s\n4950\n"
    assert "/portforward?ports=15002 101" in query.stderr
    assert "Connect server started" in trial.ours("connect server logs", server.receipt, code=0).stdout


@cases(lambda case: case.streams)
def test_a_create_a_watch_and_a_delete_get_through(cluster, world, case, tmp_path):
    trial = Trial(world, case, tmp_path)
    trial.ours("connect server create --receipt-file server.json", *cluster.unplaced, code=0)
    with trial.on_route(), trial.cli.start("connect server wait server.json --verbose") as wait:
        eventually(lambda: re.search(r"watch=true.*metadata.name.* \(stream\)", wait.stderr), 60, 0.02)
        trial.ours("connect server delete server.json", code=0)
        wait.wait()
    assert "deleted" in wait.stderr
    assert len(re.findall(r"limit=.*metadata.name", wait.stderr)) == 1, "a second list told it, not the watch"
    trial.assert_no_secret(wait.stderr)


def test_a_named_server_keeps_no_secret_on_disk(cluster, world, server, tmp_path):
    proxy = {"proxy-url": "http://me:$PASSWORD@$HTTP_LOGIN"}
    trial = Trial(world, Case("", via="HTTP_LOGIN", cluster=proxy, user=pair("ALICE") | TOKEN), tmp_path)
    trial.ours(
        "connect run", "kept", "-n", server.namespace, "--attach", server.app_id, "--", "/usr/bin/env", code=0
    )
    assert list(tmp_path.rglob("receipt.json"))


def test_the_audit_log_shows_the_same_impersonation(cluster, world, tmp_path):
    extra = {"scopes": ["view", "a b"], "example.com/project": ["view"]}
    fields = {"as": "$GUEST", "as-uid": "uid-7", "as-groups": ["$TEAM"], "as-user-extra": extra}
    trial = Trial(world, Case("", user=pair("USER") | fields, context={"namespace": "$OTHER"}), tmp_path)
    trial.ours("connect server list", code=0)
    assert trial.kubectl("get pods").returncode == 0

    def impersonated():
        seen = {
            event["userAgent"].split("/")[0]: event.get("impersonatedUser")
            for event in cluster.audit_log()
            if event["requestURI"].startswith(f"/api/v1/namespaces/{world.other}/pods")
        }
        return len(seen) == 2 and seen

    seen = eventually(impersonated)
    assert seen["spark-on-k8s"] == seen["kubectl"]
    assert (seen["kubectl"]["uid"], seen["kubectl"]["extra"]) == ("uid-7", extra)


@pytest.mark.parametrize("provide", [True, False])
def test_a_plugin_is_told_the_same(cluster, world, tmp_path, provide):
    plugin = Plugin(tmp_path, token=world.values["TOKEN"])
    extension = {"audience": "007", "ports": [1, 2], "nested": {"on": True}}
    settings = NO_CA | {
        "certificate-authority": "ca.crt",
        "tls-server-name": "kubernetes",
        "proxy-url": "socks5://$SOCKS",
        "disable-compression": True,
        "extensions": [
            {"name": "another", "extension": {"a": "b"}},
            {"name": "client.authentication.k8s.io/exec", "extension": extension},
        ],
    }
    user = plugin.user(provideClusterInfo=provide)
    trial = Trial(
        world, Case("", via="SOCKS", cluster=settings, user=user, files={"kube/ca.crt": "$CA"}), tmp_path
    )
    trial.ours("connect server list", code=0)
    assert trial.kubectl("get pods").returncode == 0
    ours, theirs = plugin.calls
    assert ours == theirs
    assert ours["spec"].get("cluster", {}).get("config") == (extension if provide else None)


@pytest.mark.parametrize(("authority", "code"), [(None, 0), ("$STRANGER_CRT_DATA", 1)])
def test_installed_authorities_count_only_if_the_kubeconfig_has_none(
    cluster, world, tmp_path, authority, code
):
    files = dict.fromkeys(["roots/ca-certificates.crt", "roots/sandbox.pem"], "$CA")
    trial = Trial(world, Case("", cluster={"certificate-authority-data": authority}, files=files), tmp_path)
    subprocess.run(["openssl", "rehash", tmp_path / "roots"], check=True, capture_output=True)
    # The mount is private to this one command.
    script = 'mount --bind roots /etc/ssl/certs && exec "$@"'
    for command in (trial.cli.command("connect server list"), [cluster.kubectl_path, "get", "pods"]):
        done = subprocess.run(
            ["unshare", "--mount", "sh", "-c", script, "-", *command],
            env=trial.env | {"PATH": "/usr/bin:/bin"},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, "certificate" in done.stderr) == (code, bool(code)), done.stderr
