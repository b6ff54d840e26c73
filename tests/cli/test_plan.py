"""Server options, from flags and files to the manifests, with no cluster."""

import json
import socket

import pytest
import yaml

PLAN = "connect server plan --image spark:4"


def driver(document):
    return document["plan"]["resources"][0]


def conf(document):
    arguments = driver(document)["spec"]["containers"][0]["args"]
    return dict(argument.split("=", 1) for argument in arguments if "=" in argument)


def variables(pod):
    return {variable["name"]: variable.get("value") for variable in pod["spec"]["containers"][0]["env"]}


def test_names_labels_and_defaults(offline):
    document = offline.json(PLAN, "--name", "a-very--long-name-that-is-cut", "-n", "spark")
    app_id = "a-very-long-name-that-preview"
    assert (document["operation"], document["plan"]["app_id"], document["plan"]["preview"]) == (
        "connect_server_plan",
        app_id,
        True,
    )
    pod, headless, connect, extension = document["plan"]["resources"]
    assert [item["metadata"]["name"] for item in (pod, headless, connect)] == [
        f"{app_id}-driver",
        app_id,
        f"{app_id}-connect",
    ]
    assert (extension["kind"], extension["metadata"]["name"]) == ("ConfigMap", f"{app_id}-extension")
    assert pod["metadata"]["labels"] == {
        "spark-app-name": "a-very--long-name-that-is-cut",
        "spark-app-id": app_id,
        "spark-role": "driver",
        "spark-on-k8s.io/connect-server": "true",
    }
    assert (headless["spec"]["clusterIP"], [port["port"] for port in headless["spec"]["ports"]]) == (
        "None",
        [7077, 4040],
    )
    assert connect["spec"]["ports"] == [{"name": "grpc", "port": 15002, "targetPort": 15002}]
    container = pod["spec"]["containers"][0]
    assert container["resources"] == {
        "requests": {"cpu": "1", "memory": "1536Mi"},
        "limits": {"memory": "1536Mi"},
    }
    assert (container["args"][-1], pod["spec"]["serviceAccountName"]) == ("spark-internal", "spark")
    assert conf(document)["spark.executor.instances"] == "2"
    assert (
        yaml.safe_load(offline(PLAN, "--name", "a-very--long-name-that-is-cut", "-n", "spark").stdout)["plan"]
        == document["plan"]
    )


def test_kubernetes_settings_that_no_flag_governs_get_through(offline):
    given = {
        "spark.kubernetes.allocation.recoveryMode.enabled": "true",
        "spark.kubernetes.allocation.batch.delay": "2s",
        "spark.kubernetes.executor.scheduler.name": "volcano",
        "spark.kubernetes.driver.requestTimeout": "20000",
    }
    settings = conf(offline.json(PLAN, *(f"--conf={key}={value}" for key, value in given.items())))
    assert given.items() <= settings.items()


def test_scratch_space_is_requested_and_no_autoscaler_may_evict_the_driver(offline):
    document = offline.json(PLAN, "--driver-scratch=2g", "--executor-scratch=20g")
    for pod, size in ((driver(document), "2048Mi"), (document["executor_template"], "20480Mi")):
        resources = pod["spec"]["containers"][0]["resources"]
        assert resources["requests"]["ephemeral-storage"] == resources["limits"]["ephemeral-storage"] == size
    annotations = driver(document)["metadata"]["annotations"]
    assert annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] == "false"
    assert annotations["karpenter.sh/do-not-disrupt"] == "true"


def test_pod_settings_show_the_references_that_the_plan_hides(offline):
    document = offline.json(
        PLAN
        + " --image-pull-secret private-registry --executor-env-from-secret AWS_ACCESS_KEY_ID=s3:access-key",
        *[
            "--executor-toleration=nvidia.com/gpu:NoSchedule",
            "--driver-toleration=a=b",
            "--executor-node-selector=pool=gpu",
        ],
    )
    assert document["pod_settings"] == {
        "image_pull_secrets": ["private-registry"],
        "driver_env_from_secrets": {},
        "executor_env_from_secrets": {"AWS_ACCESS_KEY_ID": "s3:access-key"},
        "driver_node_selector": {},
        "executor_node_selector": {"pool": "gpu"},
        "driver_tolerations": [{"key": "a", "operator": "Equal", "value": "b"}],
        "executor_tolerations": [{"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}],
    }
    assert [item["kind"] for item in document["plan"]["resources"]] == [
        "Pod",
        "ConfigMap",
        "Service",
        "Service",
        "ConfigMap",
    ]
    shown = json.dumps(document["plan"])
    assert not any(word in shown for word in ("private-registry", "access-key", "nvidia.com"))


@pytest.mark.parametrize(
    "option",
    [
        "--conf=spark.hadoop.fs.s3a.secret.key=hunter2 and more",
        "--conf=spark.my.url=jdbc:postgresql://me:hunter2@db/x",
        "--conf=spark.my.url=jdbc:sqlserver://db;user=me;password=hunter2",
        "--conf=spark.driver.extraJavaOptions=-Da=b -Dtrust.password=hunter2",
        "--env=DB_PASSWORD=hunter2",
        "--env=MIRROR=https://me:hunter2@mirror/simple",
        "--warehouse=s3a://AKIA:hunter2/x@bucket/tables",
    ],
)
def test_a_literal_credential_is_hidden_and_warned_of(offline, option):
    for output in ("text", "json"):
        done = offline(PLAN, option, "--output", output)
        assert "hunter2" not in done.stdout + done.stderr
        assert "--driver-env-from-secret" in done.stderr
    assert [warning["code"] for warning in done.json["warnings"]] == ["literal_credential"]


def test_a_secret_typed_in_place_of_its_reference_is_not_echoed(offline):
    error = offline(PLAN, "--driver-env-from-secret=DB=hunter2", code=2).stderr
    assert "SECRET:KEY" in error
    assert "hunter2" not in error


def test_a_credentials_provider_is_no_credential(offline):
    assert offline.json(PLAN, "--conf=spark.hadoop.fs.s3a.aws.credentials.provider=a.B")["warnings"] == []


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--name=Upper", "lowercase"),
        ("--name=1st", "start with a letter"),
        ("--namespace=a.b", "lowercase"),
        ("--image=https://registry/spark", "no scheme"),
        ("--server-jar=/opt/a.jar", "local:///"),
        ("--port=4040", "driver uses"),
        ("--port=0", "1 to 65535"),
        ("--image-pull-policy=always", "did you mean Always"),
        ("--driver-memory=4", "4g"),
        ("--executor-memory=lots", "size"),
        ("--executor-cpu=0.5", "request.cores"),
        ("--driver-cpu-limit=500m", "below"),
        ("--executors=-1", "whole number"),
        ("--executors=0", "--min-executors 0"),
        ("--max-runtime=0", "2592000"),
        ("--max-runtime=2592001", "2592000"),
        ("--package=a:b", "GROUP:ARTIFACT:VERSION"),
        ("--package=a:b:1,c:d:2", "one Maven"),
        ("--image-pull-secret=a,b", "lowercase"),
        ("--driver-env-from-secret=SPARK_X=a:b", "set by Spark"),
        ("--driver-env-from-secret=1X=a:b", "digit"),
        ("--executor-env-from-secret=X=A:b", "SECRET:KEY"),
        ("--driver-node-selector=a=b c", "value"),
        ("--executor-toleration=a:Never", "NoSchedule"),
        ("--executor-toleration=:NoSchedule", "KEY[=VALUE]"),
        ("--label=spark-role=x", "set by Spark"),
        ("--volume=data:relative", "CLAIM:/path"),
        ("--volume=data:/var", "would hide"),
        ("--warehouse=/tmp/tables", "rows would be lost"),
        ("--access=token", "--token-from-secret"),
        ("--token-from-secret=a:b", "--access token"),
        ("--run-as-user=0", "from 1"),
        ("--task-gpus=1", "--executor-gpus"),
        ("--conf=novalue", "KEY=VALUE"),
        ("--conf=fs.s3a.endpoint=x", "spark.hadoop."),
        ("--conf=spark.master=local", "managed"),
        ("--conf=spark.authenticate=false", "managed"),
        ("--conf=spark.connect.grpc.binding.address=0.0.0.0", "--access"),
        ("--conf=spark.executor.memory=2g", "--executor-memory"),
        ("--conf=spark.executor.memoryOverheadFactor=1", "--executor-memory-overhead"),
        ("--conf=spark.dynamicAllocation.enabled=true", "--min-executors"),
        ("--conf=spark.driver.resource.gpu.amount=1", "managed"),
        ("--conf=spark.kubernetes.executor.label.a=b", "--label"),
        ("--conf=spark.kubernetes.executor.request.cores=2", "--executor-cpu"),
        ("--conf=spark.kubernetes.executor.podNamePrefix=x", "managed"),
        ("--conf=spark.kubernetes.executor.podTemplateFile=/x", "--executor-pod-patch"),
        ("--executor-scratch=20", "20g"),
        ("--timeout=soon", "seconds"),
        ("--output=yaml", "text, json"),
    ],
)
def test_a_bad_value_is_named_before_any_request(offline, option, words):
    flag, value = option.split("=", 1)
    with socket.create_server(("127.0.0.1", 0)) as api:
        server = f"http://127.0.0.1:{api.getsockname()[1]}"
        config = {"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c"}}]}
        (offline.home / "config").write_text(
            json.dumps(config | {"clusters": [{"name": "c", "cluster": {"server": server}}]})
        )
        for command in ("connect server create", "connect up"):
            done = offline(f"{command} --image spark:4 --kubeconfig config --output json", option, code=2)
            assert done.stdout == ""
            assert f'{flag} "{value}"' in done.stderr
            assert words in done.stderr
        api.setblocking(False)
        with pytest.raises(BlockingIOError):
            api.accept()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--min-executors 3 --max-executors 2", "above --max-executors"),
        ("--executors 5 --max-executors 2", "between"),
        ("--executor-idle-timeout 5", "need --min-executors"),
        ("--conf spark.a=1 --conf spark.a=2", "twice"),
        ("--conf spark.checkpoint.dir=/tmp/checkpoints", "local to each pod"),
        ("--conf spark.executorEnv.A=1 --executor-env-from-secret A=b:c", "also set"),
        ("--executor-gpus 1 --conf spark.task.resource.gpu.amount=1", "also set"),
        ("--volume a:/x --volume b:/x/", "twice"),
        ("--volume a:/data --warehouse /database", "rows would be lost"),
        ("--excutors 3", "did you mean --executors"),
    ],
)
def test_options_that_contradict_each_other(offline, options, words):
    assert words in offline(f"{PLAN} {options}", code=2).stderr


@pytest.mark.parametrize(
    ("options", "least", "initial", "most"),
    [
        ("--min-executors 0", "0", "2", "10"),
        ("--max-executors 1", "0", "1", "1"),
        ("--min-executors 12", "12", "12", "12"),
    ],
)
def test_a_bound_turns_on_dynamic_allocation(offline, options, least, initial, most):
    settings = conf(offline.json(f"{PLAN} {options}"))
    found = [
        settings[f"spark.dynamicAllocation.{key}"]
        for key in ("enabled", "minExecutors", "initialExecutors", "maxExecutors")
    ]
    assert found == ["true", least, initial, most]


@pytest.mark.parametrize(
    ("options", "warehouse"),
    [
        ("", "/proc/set-spark.sql.warehouse.dir"),
        ("--warehouse s3a://b/t", "s3a://b/t"),
        ("--conf spark.sql.warehouse.dir=gs://b/t", "gs://b/t"),
        ("--conf spark.hadoop.hive.metastore.uris=thrift://m:9083", None),
        ("--image-warehouse", None),
    ],
)
def test_what_lifts_the_warehouse_guard(offline, options, warehouse):
    assert conf(offline.json(f"{PLAN} {options}")).get("spark.sql.warehouse.dir") == warehouse


def test_flags_win_over_the_file_and_no_file_is_implicit(offline):
    text = "image: spark:4\nnamespace: team\ndriver_resources: {memory: 2g}\n"
    text += "spark_conf: {spark.a: 1.10, spark.b: file}\n"
    (offline.home / "server.yaml").write_text(text)
    assert "--image is required" in offline("connect server plan", code=2).stderr
    for source in ("server.yaml", "-"):
        document = offline.json(
            "connect server plan --conf spark.b=flag --driver-cpu 2", "--file", source, input=text
        )
        assert document["namespace"] == "team"
        assert [conf(document)[key] for key in ("spark.a", "spark.b", "spark.driver.memory")] == [
            "1.10",
            "flag",
            "2048m",
        ]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("servce_account: a", "did you mean service_account"),
        ("executors: 3", "did you mean executor_instances: {initial"),
        ("driver_resources: {memroy: 1g}", "did you mean driver_resources.memory"),
        ("packages: a:b:1", "must be a list"),
        ("driver_tolerations: [{key: a, tolerationSeconds: 5}]", "NoExecute"),
    ],
)
def test_a_slip_in_the_file_is_located(offline, line, words):
    (offline.home / "server.yaml").write_text(f"image: spark:4\n{line}\n")
    error = offline("connect server plan --file server.yaml", code=2).stderr
    assert "server.yaml:2" in error
    assert words in error


def test_the_settings_that_a_plan_shows_are_a_server_file(offline):
    first = offline.json(
        f"{PLAN} --executor-gpus 2 --task-gpus 0.5 --idle-timeout 30m --volume a:/a:ro --max-executors 4"
    )
    assert offline.json("connect server plan --file -", input=json.dumps(first["settings"])) == first


def patched(offline, patch, role="driver", **options):
    (offline.home / "patch.yaml").write_text(patch.replace("MAIN", f"spark-kubernetes-{role}"))
    return offline(f"{PLAN} --env A=1 --env B=2 --output json --{role}-pod-patch patch.yaml", **options)


def test_a_patch_merges_by_name(offline):
    patch = """
    spec:
      priorityClassName: low
      containers:
        - {name: sidecar, image: helper}
        - name: MAIN
          env: [{name: A, value: 3}, {name: B, $patch: delete}, {name: C, value: on}]
          volumeMounts: [{name: nfs, mountPath: /nfs}]
      volumes: [{name: nfs, nfs: {server: files, path: /}}]
    """
    (offline.home / "executor.yaml").write_text(patch.replace("MAIN", "spark-kubernetes-executor"))
    pod = driver(patched(offline, patch).json)
    assert [container["name"] for container in pod["spec"]["containers"]] == [
        "spark-kubernetes-driver",
        "sidecar",
    ]
    assert [variables(pod).get(name) for name in ("A", "B", "C", "SPARK_LOCAL_IP")] == [
        "3",
        None,
        "on",
        "127.0.0.1",
    ]
    assert (pod["spec"]["priorityClassName"], len(pod["spec"]["volumes"])) == ("low", 3)
    # Only what both roles mount counts as shared.
    assert "SPARK_ON_K8S_SHARED_PATHS" not in variables(pod)
    both = offline.json(f"{PLAN} --driver-pod-patch patch.yaml --executor-pod-patch executor.yaml")
    assert variables(driver(both))["SPARK_ON_K8S_SHARED_PATHS"] == "/nfs"


@pytest.mark.parametrize("role", ["driver", "executor"])
@pytest.mark.parametrize(
    ("patch", "words"),
    [
        ("metadata: {name: other}", "metadata.name"),
        ("metadata: {ownerReferences: [{uid: x}]}", "ownerReferences"),
        ("metadata: {labels: {spark-app-id: other}}", "spark-app-id"),
        ("metadata: {labels: null}", "spark-app-"),
        ("spec: {hostNetwork: true}", "--access"),
        ("spec: {restartPolicy: Always}", "restartPolicy"),
        ("spec: {containers: [{name: MAIN, $patch: delete}]}", "removes the container"),
        ("spec: {containers: [{name: spark, env: []}]}", "Spark's own is named"),
        ("spec: {containers: [{name: MAIN, args: [sh]}]}", "args"),
        (
            "spec: {containers: [{name: MAIN, env: [{name: SPARK_LOCAL_IP, value: 0.0.0.0}]}]}",
            "SPARK_LOCAL_IP",
        ),
        ("spec: {containers: [{name: MAIN, ports: [{containerPort: 15002, hostPort: 15002}]}]}", "hostPort"),
        ("spec: {containers: [{name: MAIN, resources: {limits: {memory: 1Mi}}}]}", "memory options"),
        ("affinity: {}", "affinity"),
    ],
)
def test_a_patch_that_would_break_the_server_is_refused(offline, role, patch, words):
    error = patched(offline, patch, role, code=2).stderr
    assert f"--{role}-pod-patch" in error
    assert words in error


@pytest.mark.parametrize(
    ("volumes", "patched", "has_group"),
    [
        ([], {"secret": {"secretName": "s"}}, True),
        (["c:/data:ro"], {"emptyDir": {}}, True),
        (["c:/data:ro", "c:/again"], {"emptyDir": {}}, False),
        ([], {"persistentVolumeClaim": {"claimName": "c", "readOnly": True}}, True),
        ([], {"persistentVolumeClaim": {"claimName": "c"}}, False),
        ([], {"csi": {"driver": "example.com"}}, False),
    ],
)
def test_a_disk_gets_its_group_only_if_no_other_volume_would(offline, volumes, patched, has_group):
    (offline.home / "patch.json").write_text(json.dumps({"spec": {"volumes": [{"name": "more", **patched}]}}))
    mounts = [f"--volume={each}" for each in volumes]
    pod = driver(offline.json(PLAN, "--disk=1g", "--driver-pod-patch=patch.json", *mounts))
    assert ("fsGroup" in pod["spec"].get("securityContext", {})) == has_group
