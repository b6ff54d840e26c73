import dataclasses
import datetime
import json
import pickle
import re

import pytest

from spark_on_k8s import SparkOnK8SWarning, _options
from spark_on_k8s._bridge.requests import ask
from spark_on_k8s.client import ExecutorInstances, PodResources, SparkOnK8S
from spark_on_k8s.connect_server import ConnectServerConfig, ConnectServerHandle

HANDLE = {
    "run": {"namespace": "team", "app_id": "a-1", "driver_pod": "a-1-driver", "driver_uid": "u1"},
    "service_name": "a-1-connect",
    "service_uid": "u2",
    "driver_service_uid": "u3",
    "port": 15002,
}


@pytest.fixture
def declared(offline):
    """Each server option that the binary has, with its default."""
    plan = offline.json("connect server plan --image spark")
    return plan["settings"] | plan["pod_settings"]


def test_the_config_has_exactly_the_binarys_options_and_defaults(declared):
    fields = dataclasses.asdict(ConnectServerConfig(image="spark", namespace="default"))
    fields["executor_instances"]["initial"] = 2

    def normal(value, key=""):
        if key in ("driver_resources", "executor_resources", "executor_instances", ""):
            return {inner: normal(each, inner) for inner, each in value.items()}
        return str(value) if value else None

    assert normal(fields) == normal(declared)


def test_the_session_keywords_are_the_options_and_the_short_forms_of_the_nested_ones(declared):
    keywords = set(_options.ServerOptions.__annotations__)
    assert keywords >= set(declared)
    samples = {"driver_cpu": 2, "executor_cpu": 2, "max_executors": 1000, "executor_allocation_ratio": 0.5}
    options = {keyword: samples.get(keyword, 500) for keyword in keywords - set(declared)}
    shown = ask("validate", {"options": {"image": "spark", **options}})["shown"]
    for group in ("driver_resources", "executor_resources", "executor_instances"):
        assert set(shown[group]) == set(declared[group])


def test_the_plan_is_the_command_lines(offline, tmp_path):
    (tmp_path / "patch.yaml").write_text("spec: {priorityClassName: low}\n")
    config = ConnectServerConfig(
        image="spark",
        namespace="team",
        driver_resources=PodResources(cpu=0.5, memory="2g"),
        executor_instances=ExecutorInstances(min=1, max=3),
        spark_conf={"spark.sql.shuffle.partitions": 4, "spark.sql.ansi.enabled": False},
        idle_timeout=datetime.timedelta(minutes=30),
        image_pull_secrets=("login",),
        executor_tolerations=[{"key": "gpu", "operator": "Exists", "effect": "NoSchedule"}],
        driver_pod_patch=tmp_path / "patch.yaml",
        env={"GREETING": "grüß\n$(dich)"},
    )
    expected = offline.json(
        "connect server plan --image spark -n team --driver-cpu 500m --driver-memory 2048 --min-executors 1 "
        "--max-executors 3 --conf spark.sql.shuffle.partitions=4 --conf spark.sql.ansi.enabled=false "
        "--idle-timeout 30m --image-pull-secret login --executor-toleration gpu:NoSchedule "
        "--driver-pod-patch patch.yaml --env",
        "GREETING=grüß\n$(dich)",
    )
    plan = SparkOnK8S().plan_connect_server(config)
    assert plan.to_dict() == expected["plan"]
    assert plan.pod_settings == expected["pod_settings"]
    assert plan.resources[0]["spec"]["imagePullSecrets"] == [{"name": "login"}]


def test_a_literal_credential_is_warned_of_and_shows_only_in_the_raw_plan():
    config = ConnectServerConfig(image="spark", spark_conf={"spark.hadoop.fs.s3a.secret.key": "hunter2"})
    with pytest.warns(SparkOnK8SWarning, match="use driver_env_from_secrets") as caught:
        plan = SparkOnK8S().plan_connect_server(config)
    assert [warning.filename for warning in caught] == [__file__]
    assert "hunter2" in json.dumps(plan.resources)
    assert "hunter2" not in repr(config) + repr(plan) + json.dumps(plan.to_dict()) + str(caught[0].message)
    assert "s3a.secret.key" in repr(config)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"image": "two words"}, 'image "two words": must be an image reference'),
        ({"port": 7077}, "port that the driver uses"),
        ({"port": True}, "whole number"),
        ({"driver_resources": PodResources(memory=4)}, 'driver_resources.memory "4"'),
        ({"executor_instances": ExecutorInstances(min=3, max=2)}, "is above executor_instances.max"),
        ({"spark_conf": {"spark.executor.memory": "4g"}}, "executor_resources.memory"),
        ({"access": "token"}, "needs token_from_secret"),
        ({"image_pull_secrets": "login"}, "image_pull_secrets: must be a list"),
        ({"app_name": "--port"}, 'app_name "--port"'),
        ({"env": {"A": object()}}, "object is no value"),
        ({"env": {"A": "\udc80"}}, "not Unicode"),
        ({"env": {"A": "x" * 5_000_000}}, "over the limit"),
        ({"task_gpus": float("nan")}, "Out of range float"),
        ({"driver_pod_patch": "absent.yaml"}, "absent.yaml"),
    ],
)
def test_a_bad_setting_is_refused_on_construction_in_pythons_terms(settings, complaint):
    with pytest.raises(ValueError, match=re.escape(complaint)):
        ConnectServerConfig(**{"image": "spark", **settings})


def test_a_short_form_and_its_long_form_exclude_each_other():
    def check(**options):
        return ask("validate", {"options": {"image": "spark", **options}})["shown"]

    merged = check(executor_resources=PodResources(cpu=2), executor_memory="2g")
    assert merged["executor_resources"] == {"cpu": "2", "memory": 2048}
    with pytest.raises(ValueError, match="executor_cpu is also set by executor_resources"):
        check(executor_resources=PodResources(cpu=2), executor_cpu=3)


def test_a_handle_survives_saving():
    handle = ConnectServerHandle.from_dict(HANDLE)
    assert handle.to_dict() == HANDLE
    assert handle.endpoint == "sc://a-1-connect.team.svc:15002"
    assert pickle.loads(pickle.dumps(handle)) == handle


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"schema_version": 1, "server": HANDLE}, "whole receipt"),
        (HANDLE | {"service_name": "other"}, "service_name"),
        (HANDLE | {"prot": 1}, "no field"),
        ({}, "not a server receipt"),
    ],
)
def test_a_damaged_handle_is_refused(fields, complaint):
    with pytest.raises(ValueError, match=complaint):
        ConnectServerHandle.from_dict(fields)


def test_a_server_is_shown_as_text_even_when_its_cluster_cannot_be_read():
    handle = ConnectServerHandle.from_dict(HANDLE)
    with pytest.raises(ValueError, match="no context"):
        SparkOnK8S(context="<img src=x>").connect_server_status(handle)
    page = handle._repr_html_()
    assert "&lt;img src=x&gt;" in page and "<img" not in page
