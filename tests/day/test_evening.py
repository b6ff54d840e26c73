"""Stopping a name, looking back at its jobs, and resuming it."""

import pytest

from support.cli import eventually
from support.cluster import Namespace
from support.history import fetch


def test_stop_history_and_resume(server):
    cli, namespace = server.cli, server.namespace
    cli("connect sql a", "CREATE TABLE kept AS SELECT * FROM range(5)")
    (before,) = cli.json("connect list")["items"]
    assert (before["name"], before["state"], before["namespace"]) == ("a", "running", namespace.name)
    row = cli("connect server list -n", namespace).stdout.splitlines()[1].split()
    assert (row[1], row[5]) == ("a", namespace.cluster.spark_version)
    assert (
        "your server a; use `connect stop a`"
        in cli("connect down -n", namespace, before["app_id"], code=4).stderr
    )

    assert "`connect up a` resumes it" in cli("connect stop a").stdout
    assert namespace.remains() == []
    assert cli("connect list").stdout.splitlines()[1].split() == [
        "a",
        "stopped",
        "0",
        "of",
        "1",
        "2Gi",
        namespace.name,
    ]
    assert cli.json("connect server status a")["observation"]["status"] == "stopped"
    assert "a is stopped" in cli("connect sql a", "SELECT 1", code=4).stderr

    with cli.start("connect history a --output json") as history:
        api = history.document()["url"] + "/api/v1/applications"
        eventually(lambda: before["app_id"] in [each["id"] for each in fetch(api + "?status=completed")])
        assert any("kept" in each["planDescription"] for each in fetch(f"{api}/{before['app_id']}/sql"))
        assert cli.json("connect server list -n", namespace)["items"] == []
        resumed = cli("connect run a -- /bin/true")  # it needs the disk, so the history server goes
        assert history.wait() == 0
    assert "Resuming a" in resumed.stderr and "connect stop a" in resumed.stderr
    assert cli.json("connect sql a", "SELECT count(*) FROM kept")["rows"] == [["5"]]


@pytest.mark.slow
def test_the_history_opens_beside_a_running_server_and_its_logs_are_bounded(server):
    logs = server.namespace.cluster.home / f"run/{server.namespace}-disk-0/history"
    (logs / "eventlog_v2_old").mkdir()
    with (logs / "eventlog_v2_old/events_1_old").open("wb") as old:
        old.truncate(300 << 20)
    (logs / "eventlog_v2_old").chmod(0o777)
    eventually(lambda: not (logs / "eventlog_v2_old").exists())
    (running,) = server.notebook.run("""
        import urllib.request
        with spark_on_k8s.history("a", progress=False) as history:
            listing = history.url + "/api/v1/applications"
            while spark.server.run.app_id not in urllib.request.urlopen(listing).read().decode():
                pass
            print(spark.range(3).count())
        """)
    assert running == "3"
    eventually(lambda: not [name for name in server.namespace.remains() if name.endswith("-history")])


def test_down_says_what_it_forgot_and_a_name_in_two_namespaces_needs_one(cli, cluster, namespace):
    def start(where):
        with cli.start("connect up idle -n", where, *cluster.unplaced) as up:
            up.expect("waiting for a node")

    with Namespace(cluster) as other:
        start(namespace)
        start(other)
        refusal = cli("connect stop idle", code=4).stderr
        assert f"--namespace {namespace}" in refusal and f"--namespace {other}" in refusal
        said = cli("connect down idle -n", other).stdout
    assert (
        f"`connect stop idle`, this forgets its options: --image {cluster.image}" in said
        and "--executors 1" in said
    )
    cli("connect stop idle")
    assert "will start with 3 executors" in cli("connect scale idle --executors 3").stdout
    assert cli.json("connect list")["items"][0]["executors"]["wanted"] == 3


def test_the_users_defaults_go_into_a_new_name(cli, cluster, namespace):
    defaults = cli.home / ".config/spark-on-k8s/defaults.yaml"
    defaults.parent.mkdir(parents=True)
    defaults.write_text(f"namespace: {namespace}\nlabels: {{team: blue}}\n")
    with cli.start("connect up idle", *cluster.unplaced) as up:
        up.expect("waiting for a node")
        assert f"Using your defaults from {defaults}" in up.stderr
    assert namespace.get("pods")["items"][0]["metadata"]["labels"]["team"] == "blue"
