"""What a second call of session() does to the first."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import psutil
import pytest

import spark_on_k8s
from spark_on_k8s import _named


def lose_tunnel(spark):
    psutil.Process(spark._route.destination.tunnel._process.pid).kill()
    with pytest.raises(spark_on_k8s.ConnectError, match="lost its tunnel"):
        spark.range(1).count()


def test_sessions_made_from_a_session_follow_it_to_each_new_tunnel(on_shared):
    Path("a.csv").write_text("1\n")
    spark = spark_on_k8s.session("shared")
    with spark.cloneSession() as clone, spark.newSession() as new:
        lose_tunnel(spark)
        assert spark_on_k8s.session("shared") is spark
        assert [each.read.csv("a.csv").count() for each in (clone, new)] == [1, 1]

        spark.client.release_session()
        successor = spark_on_k8s.session("shared")
        lose_tunnel(successor)
        assert spark_on_k8s.session("shared") is successor is not spark
        assert clone.read.csv("a.csv").count() == 1
    assert successor.range(2).count() == 2
    successor.stop()


class Met(Exception):
    """Two starts were under way at once."""


@pytest.mark.parametrize(
    ("first", "second", "at_once"),
    [
        ({}, {"name": "spark-connect"}, False),
        ({"app_name": "a"}, {"name": "a"}, False),
        ({"file": "a.yaml"}, {"name": "a"}, False),
        ({"file": "a.yaml"}, {}, True),
    ],
)
def test_starts_take_turns_if_they_mean_one_name(first, second, at_once):
    config = {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c"}}],
        "clusters": [{"name": "c", "cluster": {"server": "http://127.0.0.1:1"}}],
    }
    Path("config").write_text(json.dumps(config))
    os.environ["KUBECONFIG"] = "config"
    Path("a.yaml").write_text("app_name: a\n")
    both_started = threading.Barrier(2)

    def start(*_):
        both_started.wait(60 if at_once else 1)
        raise Met

    _named.session_class()  # the import takes longer than the wait
    with mock.patch.object(_named, "hold", start), ThreadPoolExecutor() as pool:
        calls = [pool.submit(spark_on_k8s.session, image="spark", **each) for each in (first, second)]
    assert {type(call.exception()) for call in calls} == {Met if at_once else threading.BrokenBarrierError}
