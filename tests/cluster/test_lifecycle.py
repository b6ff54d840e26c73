"""create, wait, status, list and delete, by receipt."""

import json
import stat

import pytest

from support.cli import eventually
from support.cluster import Namespace
from support.spark import call_on_executor, kubectl_forward, session, tunnel


def write_profile(cli, port):
    (cli.home / "connect.toml").write_text(
        f'[profiles.notebook]\nendpoint = "sc://127.0.0.1:{port}"\ntls = false\n'
    )
    return ["--profile-file", "connect.toml", "--profile", "notebook"]


def grant(namespace, *rules):
    rules = [
        {"apiGroups": [""], "resources": resources.split(), "verbs": verbs.split()}
        for resources, verbs in rules
    ]
    namespace.create("Role", "caller", "rbac.authorization.k8s.io/v1", rules=rules)
    namespace.kubectl("create", "rolebinding", "caller", "--role", "caller", "--user", "user")


def create_unplaced(cli, cluster, namespace, *more):
    created = cli.json("connect server create --receipt-file r.json -n", namespace, *cluster.unplaced, *more)
    return created["server"]


def test_whole_lifecycle_with_the_fewest_rights_and_kubectl_port_forward(cli, cluster, shared):
    with Namespace(cluster, prepared=False) as namespace:
        cluster.admin("namespace setup -n", namespace)
        grant(
            namespace,
            ("pods services", "create get delete"),
            ("pods", "list"),
            ("pods/portforward", "create get"),
        )
        created = cli.json(
            "connect server create --service-account spark --name notebook --executors 1",
            *["--image", cluster.image, "--server-jar", cluster.server_jar, "--namespace", namespace],
            *["--driver-memory", 1024, "--executor-memory", 1024, "--receipt-file", "connect-server.json"],
        )
        server, run = created["server"], created["server"]["run"]
        assert (created["operation"], created["error"], created["query_ready"]) == (
            "connect_server_create",
            None,
            False,
        )
        assert created["endpoint"] == f"sc://{run['app_id']}-connect.{namespace}.svc:15002"
        receipt = cli.home / "connect-server.json"
        assert json.loads(receipt.read_text()) == {"schema_version": 1, "server": server}
        assert stat.S_IMODE(receipt.stat().st_mode) == 0o600
        assert run["driver_uid"] == namespace.get("pod", run["driver_pod"])["metadata"]["uid"]

        with kubectl_forward(cluster, namespace, server["service_name"]) as port:
            profile = write_profile(cli, port)
            waited = cli.json(
                "connect server wait --timeout 120", receipt, *profile, "--python", cluster.python
            )
            seen = waited["observation"]
            assert (waited["query_ready"], waited["warnings"], seen["status"]) == (True, [], "ready")
            assert seen["spark_version"] == seen["client_version"] == cluster.spark_version
            assert seen["python_version"].startswith("3.12.")
            with session(f"sc://127.0.0.1:{port}") as spark:
                assert spark.range(100).groupBy().sum("id").first()[0] == 4950
            assert cli.json("connect check connect.toml --profile notebook")["query_ready"] is True

            refused = cli.json("connect server wait", shared.receipt, *profile, code=1)
            assert refused["query_ready"] is False
            assert run["app_id"] in refused["error"]["message"]

        seen = cli.json("connect server status", receipt)["observation"]
        assert (seen["status"], seen["missing"], seen["query_ready"]) == ("running", [], None)
        assert seen["executors"] == {"wanted": 1, "most": None, "running": 1, "pending": 0}
        (item,) = cli.json("connect server list -n", namespace)["items"]
        assert (item["created_at"], item["driver_uid"], item["image"]) == (
            seen["created_at"],
            run["driver_uid"],
            cluster.image,
        )
        assert (item["app_id"], item["name"], item["status"]) == (run["app_id"], "notebook", "running")
        assert cli("connect server list -n", namespace).stdout.split()[:8] == [
            "APP",
            "ID",
            "NAME",
            "STATUS",
            "AGE",
            "CREATED",
            "SPARK",
            "IMAGE",
        ]

        deletion = cli.json("connect server delete", receipt)["deletion"]
        assert deletion["status"] == "deletion_requested"
        assert deletion["requested"][0] == {
            "kind": "Pod",
            "name": run["driver_pod"],
            "uid": run["driver_uid"],
        }
        eventually(lambda: namespace.remains() == [], 90)
        seen = cli.json("connect server status", receipt)["observation"]
        assert (seen["status"], seen["missing"]) == (
            "missing",
            ["driver", "driver_service", "connect_service"],
        )
        assert "sandbox" in seen["message"]
        assert cli.json("connect server delete", receipt)["deletion"]["status"] == "absent"
        assert cli.json("connect server wait", receipt, code=4)["error"]["code"] == "not_found"


def test_wait_releases_its_session_and_reports_version_skew(shared, tmp_path):
    metadata = tmp_path / "pyspark-3.5.1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: pyspark\nVersion: 3.5.1\n")

    def sessions(word):
        return shared.cli("connect server logs", shared.receipt).stdout.count(word)

    closed = sessions("Closing session with userId: spark-on-k8s")
    python = shared.namespace.cluster.python
    waited = shared.cli.json(
        "connect server wait", shared.receipt, "--python", python, env={"PYTHONPATH": str(tmp_path)}
    )
    assert [warning["code"] for warning in waited["warnings"]] == ["version_skew"]
    assert waited["observation"]["client_version"] == "3.5.1"
    eventually(lambda: sessions("Closing session with userId: spark-on-k8s") > closed)
    assert shared.cli.json("connect server wait", shared.receipt)["observation"]["client_version"] is None


def test_an_application_id_serves_for_everything_but_deletion(shared, cli):
    by_id = [shared.app_id, "-n", shared.namespace]
    assert cli.json("connect server status", *by_id)["server"] == shared.server
    assert cli.json("connect server logs --tail 1", *by_id)["pod"] == shared.server["run"]["driver_pod"]
    assert cli("connect sql --format csv", *by_id, "SELECT 1 AS n").stdout == "n\n1\n"
    for words in ("connect server delete", "connect down"):
        assert f"app delete --app-id {shared.app_id}" in cli(words, *by_id, code=4).stderr
    assert "no driver" in cli("connect server status", "a-" + "0" * 32, "-n", shared.namespace, code=4).stderr


def test_gpu_pool_with_secrets_and_awkward_values(cli, cluster, namespace):
    namespace.kubectl(
        "create",
        "secret",
        "generic",
        "s3-credentials",
        "--from-literal=access-key=AK$(X)",
        "--from-literal=secret-key=SK",
    )
    namespace.create(
        "Secret",
        "private-registry",
        type="kubernetes.io/dockerconfigjson",
        stringData={".dockerconfigjson": "{}"},
    )
    # The image's own discovery script, which this image gets by a mount.
    namespace.create(
        "ConfigMap", "script", data={"gpus.sh": '#!/bin/sh\necho \'{"name": "gpu", "addresses": ["7"]}\'\n'}
    )
    container = {
        "name": "spark-kubernetes-executor",
        "volumeMounts": [{"name": "script", "mountPath": "/opt/spark-ml"}],
    }
    volume = {"name": "script", "configMap": {"name": "script", "defaultMode": 0o555}}
    (cli.home / "patch.json").write_text(
        json.dumps({"spec": {"containers": [container], "volumes": [volume]}})
    )
    awkward = "$(HOME) $$ $(SPARK_USER) 'one' \"two\" ü\\n"
    variables = [
        "AWS_ACCESS_KEY_ID=s3-credentials:access-key",
        "AWS_SECRET_ACCESS_KEY=s3-credentials:secret-key",
    ]
    settings = [
        "spark.executor.resource.gpu.amount=1",
        "spark.executor.resource.gpu.vendor=nvidia.com",
        "spark.executor.resource.gpu.discoveryScript=/opt/spark-ml/gpus.sh",
        "spark.task.resource.gpu.amount=1",
        f"spark.test.value={awkward}",
        f"spark.executorEnv.BY_CONF={awkward}",
    ]
    server = cli.json(
        "connect server create --name ml-notebook --image-pull-secret private-registry --receipt-file r.json",
        *["-n", namespace, *cluster.small, "--server-jar", cluster.server_jar, "--env", f"BY_FLAG={awkward}"],
        *[
            f"--{role}-env-from-secret={variable}"
            for role in ("driver", "executor")
            for variable in variables
        ],
        *[
            "--executor-node-selector",
            "example.com/pool=gpu",
            "--executor-toleration",
            "nvidia.com/gpu:NoSchedule",
        ],
        *[f"--conf={setting}" for setting in settings],
        *["--executor-pod-patch", "patch.json"],
    )["server"]
    app_id = server["run"]["app_id"]
    cli("connect server wait r.json --timeout 180")
    (executor,) = namespace.executors(app_id)
    assert executor["spec"]["nodeName"] == "node-3"
    assert executor["spec"]["imagePullSecrets"] == [{"name": "private-registry"}]
    assert executor["spec"]["automountServiceAccountToken"] is False
    template = namespace.get("configmap", f"{app_id}-executor-template")
    assert template["metadata"]["ownerReferences"][0]["uid"] == server["run"]["driver_uid"]

    def look():
        import os

        from pyspark import TaskContext

        names = ["AWS_ACCESS_KEY_ID", "BY_CONF", "BY_FLAG"]
        return [os.environ[name] for name in names] + TaskContext.get().resources()["gpu"].addresses

    with tunnel(cli, "ml", "-n", namespace, "--attach", app_id) as up, session(up.url) as spark:
        assert call_on_executor(spark, look) == [
            "AK$(X)",
            awkward,
            awkward,
            "7",
        ]
        assert spark.conf.get("spark.test.value") == awkward

    (item,) = cli.json("connect server list --wide -n", namespace)["items"]
    assert item["resources"] == {"cpu": 0.2, "memory_mib": 3072, "gpus": 1}
    cli("connect server delete r.json --wait")
    assert namespace.remains() == ["configmap/script"]
    touched = {
        entry["objectRef"]["resource"]
        for entry in cluster.audit_log()
        if entry.get("objectRef", {}).get("namespace") == namespace.name
    }
    assert touched == {"pods", "services", "configmaps", "events"}


@pytest.mark.parametrize("replaced", ["driver", "driver service", "connect service"])
def test_a_stale_receipt_deletes_nothing(cli, cluster, namespace, replaced):
    server = create_unplaced(cli, cluster, namespace)
    if replaced == "driver":
        name = server["run"]["driver_pod"]
        namespace.kubectl("delete", "pod", name, "--cascade=orphan")
        namespace.create(
            "Pod", name, spec={"containers": [{"name": "a", "image": "a"}], "nodeSelector": {"a": "b"}}
        )
    else:
        name = server["run"]["app_id"] if replaced == "driver service" else server["service_name"]
        namespace.kubectl("delete", "service", name)
        namespace.create("Service", name, spec={"ports": [{"port": 1}]})
    for command in ("delete", "status", "wait"):
        error = cli.json(f"connect server {command} r.json", code=1)["error"]
        assert (error["code"], error["reason"]) == ("operation_error", "ownership")
        assert name in error["message"]
    objects = namespace.get("pods,services")["items"]
    assert [item["metadata"].get("deletionTimestamp") for item in objects] == [None] * 3


@pytest.mark.slow
def test_max_runtime_stops_the_driver_and_keeps_its_services(cli, cluster, namespace):
    created = cli.json(
        "connect server create --max-runtime 14 --receipt-file r.json -n", namespace, *cluster.small
    )
    eventually(lambda: cli.json("connect server status r.json")["observation"]["driver_reason"], 90)
    seen = cli.json("connect server status r.json")["observation"]
    assert (seen["status"], seen["driver_reason"], seen["missing"]) == ("terminated", "DeadlineExceeded", [])
    assert cli.json("connect server wait r.json", code=1)["findings"][0]["code"] == "deadline_exceeded"

    app_id = created["server"]["run"]["app_id"]
    active = cli.json("connect server create -n", namespace, *cluster.unplaced)["server"]["run"]["app_id"]
    report = cli.json("apps prune -n", namespace)
    assert [(item["app_id"], item["action"]) for item in report["items"]] == [(app_id, "would_delete")]
    assert (report["dry_run"], report["excluded"]["active"]) == (True, 1)
    assert cli.json("apps prune --delete --older-than 1h -n", namespace)["items"] == []
    assert cli.json("connect server status r.json")["observation"]["status"] == "terminated"
    assert cli.json("apps prune --delete -n", namespace)["items"][0]["action"] == "deletion_requested"
    eventually(lambda: all(active in name for name in namespace.remains()))
    assert len(namespace.remains()) == 4
    eventually(lambda: cli.json("apps prune --delete --include-active --older-than 1 -n", namespace)["items"])
    eventually(lambda: namespace.remains() == [])


def test_a_refusal_or_an_outage_never_reads_as_missing(cli, cluster, namespace):
    create_unplaced(cli, cluster, namespace)
    namespace.kubectl("delete", "role", "spark-on-k8s-user")
    eventually(lambda: cli("connect server status r.json", code=None).returncode)
    for command in ("status", "delete", "wait"):
        error = cli.json(f"connect server {command} r.json", code=1)["error"]
        assert error["code"] == "api_error"
        assert 'User "user" cannot get resource "pods"' in error["message"]
    refused = cli.json("connect server list -n", namespace, code=1)
    assert refused["items"] is None
    assert 'User "user" cannot list resource "pods"' in refused["error"]["message"]
    (cli.home / "closed").write_text(
        "current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\n"
        "clusters: [{name: c, cluster: {server: 'https://127.0.0.1:1'}}]"
    )
    unreachable = cli.json("connect server status r.json --kubeconfig closed", code=1)
    assert (unreachable["error"]["code"], unreachable["observation"]) == ("api_error", None)


def test_a_failed_service_rolls_back_the_driver(cli, cluster):
    with Namespace(cluster, prepared=False) as namespace:
        cluster.admin("namespace setup -n", namespace)
        grant(namespace, ("pods", "create get delete"))
        failed = cli.json(
            "connect server create --receipt-file r.json -n", namespace, *cluster.unplaced, code=1
        )
        assert (failed["phase"], failed["cleanup"]["status"]) == ("driver_service", "requested")
        assert failed["partial_run"]["driver_uid"]
        assert failed["findings"][0]["code"] == "caller_forbidden"
        eventually(lambda: namespace.remains() == [])
        assert not (cli.home / "r.json").exists()


def test_a_timeout_keeps_the_server_and_carries_the_findings(cli, cluster, namespace):
    create_unplaced(cli, cluster, namespace)
    namespace.kubectl("wait", "--for=condition=PodScheduled=false", "pods", "--all")
    waited = cli.json("connect server wait r.json --timeout 3", code=5)
    assert waited["error"]["code"] == "timeout"
    assert "unschedulable_selector" in [finding["code"] for finding in waited["findings"]]
    assert len(namespace.remains()) == 4


def test_app_delete_needs_exactly_one_match(cli, cluster, namespace):
    app_id = create_unplaced(cli, cluster, namespace)["run"]["app_id"]
    assert cli.json("app delete --app-id nothing -n", namespace, code=4)["error"]["code"] == "not_found"
    cli("app delete -n", namespace, "--app-id", "a,spark-role=driver", code=2)
    spec = {"containers": [{"name": "a", "image": "a"}], "nodeSelector": {"a": "b"}}
    namespace.create("Pod", "impostor", labels={"spark-role": "driver", "spark-app-id": app_id}, spec=spec)
    assert "impostor" in cli("app delete -n", namespace, "--app-id", app_id, code=1).stderr
    assert cli.json("apps prune -n", namespace)["excluded"]["unrecognized"] == 1
    assert len(namespace.remains()) == 5
    namespace.kubectl("delete", "pod", "impostor")
    assert app_id in [item["app_id"] for item in cluster.admin.json("connect server list -A")["items"]]
    assert (
        cli.json("app delete -n", namespace, "--app-id", app_id)["deletion"]["status"] == "deletion_requested"
    )
    eventually(lambda: namespace.remains() == [])
