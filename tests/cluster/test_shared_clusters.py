"""Access modes, idleness, scaling, GPUs and storage."""

import json
import sysconfig
import time
import urllib.parse

import pytest

from support.cli import BINARY, eventually
from support.spark import SUM_SCRIPT, Neighbour, call_on_executor, copy_for_pods, session, tunnel

TOKEN = "s3cret +/=;%"


@pytest.mark.slow
def test_open_access_serves_a_neighbour_and_executors_scale_to_zero_and_back(cli, cluster, namespace):
    options = "--access open --min-executors 0 --max-executors 1 --executor-idle-timeout 2"
    created = cli(
        f"connect server create -o json --receipt-file r.json {options} -n", namespace, *cluster.small
    )
    assert "refuses connections" not in created.stderr
    app_id, endpoint = created.json["server"]["run"]["app_id"], created.json["endpoint"]
    neighbour = Neighbour(namespace)
    cli("connect server wait r.json --timeout 240")
    eventually(lambda: namespace.executors(app_id) == [])
    assert neighbour.query(endpoint).stdout == "4950\n"
    assert neighbour.reaches(f"{app_id}.{namespace}.svc", 4040)
    # This time the executor holds shuffle data, which by Spark's default keeps it for ever.
    eventually(lambda: namespace.executors(app_id) == [], 90)


def test_token_access(cli, cluster, namespace):
    namespace.create("Secret", "token", stringData={"value": TOKEN})
    options = [*cluster.small, "--access", "token", "--token-from-secret", "token:value"]
    assert "SPARK_CONNECT_TOKEN" in cli("connect up a -n", namespace, *options, code=1).stderr
    assert namespace.remains() == []

    env = {"SPARK_CONNECT_TOKEN": TOKEN, "SPARK_CONNECT_AUTHENTICATE_TOKEN": TOKEN}
    done = cli("connect run a -v -n", namespace, *options, "--", cluster.python, "-c", SUM_SCRIPT, env=env)
    assert done.stdout == "4950\n"
    assert "s3cret" not in done.stderr + namespace.kubectl("get", "pods", "-o", "json")
    assert (
        "refused the token"
        in cli("connect server wait a -n", namespace, env={"SPARK_CONNECT_TOKEN": "x"}, code=1).stderr
    )
    with cli.start("connect up a -n", namespace, env=env) as up:
        up.expect("getOrCreate()")
        assert "s3cret" not in up.stdout
        line = next(line for line in up.stdout.splitlines() if line.startswith("import"))
        pasted = cli(
            "connect run a -n",
            namespace,
            "--",
            "/usr/bin/env",
            "-u",
            "SPARK_REMOTE",
            cluster.python,
            "-c",
            f"{line}; print(spark.version)",
            env=env,
        )
        assert pasted.stdout.strip() == cluster.spark_version

    # The neighbour has our binary, and the rights to find a server but not to port-forward.
    status = cli.json("connect server status a -n", namespace)
    endpoint, app_id = status["observation"]["endpoint"], status["server"]["run"]["app_id"]
    namespace.kubectl("create", "role", "finder", "--resource=pods,services", "--verb=get,list")
    namespace.kubectl(
        "create", "rolebinding", "finder", "--role=finder", f"--serviceaccount={namespace}:default"
    )
    paths = {
        "binary": str(copy_for_pods(BINARY, cli.home)),
        "libraries": f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}",
    }
    neighbour = Neighbour(
        namespace,
        container={
            "volumeMounts": [
                {"name": "binary", "mountPath": "/binary"},
                {"name": "libraries", "mountPath": paths["libraries"], "readOnly": True},
            ]
        },
        volumes=[{"name": name, "hostPath": {"path": path}} for name, path in paths.items()],
    )
    assert "UNAUTHENTICATED" in neighbour.query(endpoint).stderr
    assert not neighbour.reaches(f"{app_id}.{namespace}.svc", 4040)
    assert (
        neighbour.query(f"{endpoint}/;authorization=Bearer%20{urllib.parse.quote(TOKEN, safe='')}").stdout
        == "4950\n"
    )
    run = [
        "env",
        "HOME=/tmp",
        f"SPARK_CONNECT_TOKEN={TOKEN}",
        "/binary",
        "connect",
        "run",
        "--attach",
        app_id,
        "--",
    ]
    inside = neighbour.run(
        *run, "python3", "-c", f"import os; print(os.environ['SPARK_REMOTE'].split('/;')[0]){SUM_SCRIPT}"
    )
    assert inside.stdout.split() == [endpoint, "4950"], inside.stderr


@pytest.fixture
def claim(namespace):
    with namespace.shared_claim("data"):
        yield "data"


@pytest.mark.slow
def test_a_gpu_server_with_a_volume_in_a_restricted_namespace_with_a_quota(cli, cluster, namespace, claim):
    cluster.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
    namespace.create(
        "ResourceQuota", "quota", spec={"hard": {"limits.cpu": "4", "limits.memory": "3Gi", "pods": "2"}}
    )
    eventually(lambda: namespace.get("quota", "quota")["status"].get("used"))
    namespace.create("ConfigMap", "stand-in", data={"nvidia-smi": "#!/bin/sh\necho 3\n"})
    namespace.kubectl("create", "serviceaccount", "workers")
    (cli.home / "executor.yaml").write_text("""
        metadata: {labels: {version: 1}}
        spec:
          containers:
            - name: spark-kubernetes-executor
              env: [{name: COLOUR, value: blue}]
              volumeMounts: [{name: stand-in, mountPath: /usr/bin/nvidia-smi, subPath: nvidia-smi}]
          volumes: [{name: stand-in, configMap: {name: stand-in, defaultMode: 365}}]
    """)
    options = f"""
        --run-as-user 4242 --driver-cpu-limit 2 --executor-cpu-limit 2
        --volume {claim}:/data --warehouse /data/tables
        --label team=data --annotation example.com/owner=me --env COLOUR=red --env SHAPE=round
        --executor-service-account workers --executor-pod-patch executor.yaml
        --executor-gpus 1 --executor-toleration nvidia.com/gpu
    """.split()
    cli("doctor -n", namespace, *cluster.small, *options)

    def look():
        import os

        from pyspark import TaskContext

        return [
            str(os.getuid()),
            os.environ["COLOUR"],
            os.environ["SHAPE"],
            *TaskContext.get().resources()["gpu"].addresses,
        ]

    with tunnel(cli, "a", "-n", namespace, *cluster.small, *options) as up, session(up.url) as spark:
        assert call_on_executor(spark, look) == [
            "4242",
            "blue",
            "round",
            "3",
        ]
        spark.range(1000).write.saveAsTable("kept")
        assert tuple(spark.sql("SELECT count(*), sum(id) FROM kept").first()) == (1000, 499500)
        spark.range(10).write.json("/data/files")
        assert spark.read.json("/data/files").count() == 10
        with pytest.raises(Exception, match="local to each pod"):
            spark.range(10).write.json("/data/../tmp/files")
    # A command runs once, though its result is fetched in a second step.
    cli("connect sql a -n", namespace, "INSERT INTO kept VALUES (7)")
    assert json.loads(
        cli("connect sql a --format jsonl -n", namespace, "SELECT count(*) AS n FROM kept").stdout
    ) == {"n": 1001}

    (executor,) = namespace.executors(up.server["run"]["app_id"])
    assert executor["spec"]["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == "1"
    assert (executor["spec"]["serviceAccountName"], executor["metadata"]["labels"]["version"]) == (
        "workers",
        "1",
    )
    for pod in namespace.get("pods")["items"]:
        assert (pod["metadata"]["labels"]["team"], pod["metadata"]["annotations"]["example.com/owner"]) == (
            "data",
            "me",
        )


def test_a_busy_server_keeps_running_and_an_idle_one_stops(cli, cluster, namespace):
    target = ["a", "-n", namespace]
    with tunnel(cli, *target, *cluster.small, "--idle-timeout", "8s") as up:
        app_id = up.server["run"]["app_id"]
        started = time.monotonic()
        cli(
            "connect sql",
            *target,
            "SELECT reflect('java.lang.Thread', 'sleep', id + 25000L) FROM range(0, 1, 1, 1)",
        )
        assert time.monotonic() - started > 3 * 8
        # Neither the open tunnel nor these calls count as use.
        eventually(
            lambda: cli.json("connect server status", *target)["observation"]["status"] == "terminated"
        )
        assert up.wait() == 0
    assert "stopped: idle" in up.stderr
    assert "stopped: idle" in cli("connect server status", *target).stdout
    assert "stopped: idle" in cli("connect server list -n", namespace).stdout
    eventually(lambda: namespace.executors(app_id) == [])
    (finding,) = cli.json("app diagnose -n", namespace, "--app-id", app_id)["findings"]
    assert (finding["code"], finding["severity"]) == ("stopped_idle", "info")

    with cli.start("connect up", *target) as again:
        again.expect("driver starting")
    assert "stopped: idle. Starting a new server" in again.stderr
    (driver,) = namespace.get("pods", "-l", "spark-role=driver")["items"]
    assert {"name": "SPARK_ON_K8S_IDLE_SECONDS", "value": "8"} in driver["spec"]["containers"][0]["env"]
    assert app_id not in driver["metadata"]["name"]
