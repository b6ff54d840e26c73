"""session() and down() on the real cluster."""

import gc
import os
import signal
import socket
import sysconfig
import time
import traceback
import urllib.request
import weakref
from pathlib import Path
from unittest import mock

import psutil
import pytest
from pyspark.sql import functions

import spark_on_k8s
from spark_on_k8s import ConnectError, ConnectServerError, PodResources, SparkOnK8S
from support.cli import BINARY, ROOT, eventually
from support.spark import Neighbour, copy_for_pods


def tunnels(pid=None):
    children = psutil.Process(pid).children()
    return [child for child in children if child.status() != "zombie" and child.cmdline()[-1:] == ["bridge"]]


def is_open(url):
    with socket.socket() as caller:
        return caller.connect_ex(("127.0.0.1", int(url.rsplit(":", 1)[1]))) == 0


def test_running_the_cell_again_keeps_what_lives_and_replaces_what_does_not(on_shared, cluster):
    spark = spark_on_k8s.session("shared", image=cluster.image)
    assert spark.server.to_dict() == on_shared.server
    spark.range(3).createTempView("kept")
    (tunnel,) = tunnels()

    # The server has 100m of CPU. PodResources' own default of 1 was not given, so it is not compared.
    assert spark_on_k8s.session("shared", executors=1, driver_resources=PodResources(memory="1g")) is spark
    with pytest.raises(ConnectServerError, match=r"(?s)executor_cpu: 1 -> 3.*replace=True"):
        spark_on_k8s.session("shared", executor_cpu=3)
    with pytest.raises(ValueError, match="did you mean idle_timeout"):
        spark_on_k8s.session("shared", idle_timout="1h")
    assert tunnels() == [tunnel]

    tunnel.kill()
    with pytest.raises(ConnectError, match=r"lost its tunnel; run spark_on_k8s.session\(\) again"):
        spark.table("kept").count()
    assert spark_on_k8s.session("shared") is spark
    assert spark.table("kept").count() == 3

    (tunnel,) = tunnels()
    spark.client.release_session()
    renewed = spark_on_k8s.session("shared")
    assert spark.is_stopped and not renewed.catalog.tableExists("kept")
    assert tunnels() == [tunnel]

    renewed.stop()
    assert tunnels() == []
    with spark_on_k8s.session("shared") as last:
        assert (
            last.range(4).select(functions.sum(functions.udf(lambda n: n * n, "long")("id"))).first()[0] == 14
        )
        with urllib.request.urlopen(last.ui_url + "/api/v1/applications") as page:
            assert on_shared.app_id.encode() in page.read()
        shown = last._repr_html_()
        assert all(
            text in shown for text in (">running<", "1 running", f'href="{last.ui_url}/jobs/"', "Spark 4.")
        )
    assert last.is_stopped and tunnels() == []


def test_collecting_a_stopped_session_waits_for_no_other_sessions_threads(on_shared):
    with spark_on_k8s.session("shared") as old:
        old.range(1).count()
    with spark_on_k8s.session("shared") as new:
        new.range(1).count()
        old = weakref.ref(old)
        with mock.patch.object(type(new.client), "close") as close:  # which is what waits for those threads
            gc.collect()
        assert old() is None
        close.assert_not_called()


def test_running_the_cell_again_replaces_a_tunnel_that_no_longer_forwards(on_shared):
    with spark_on_k8s.session("shared") as spark:
        spark.range(3).createTempView("kept")
        (stuck,) = tunnels()
        stuck.suspend()
        assert spark_on_k8s.session("shared") is spark
        assert spark.table("kept").count() == 3
        assert not stuck.is_running()


STRANDED = """
import psutil, spark_on_k8s
from spark_on_k8s.connect import ConnectProfile
spark = spark_on_k8s.session("shared")
by_address = ConnectProfile(spark._route.destination.endpoint, tls=False).session()
psutil.Process().children()[0].kill()
print("stranded")
"""


def test_a_script_ends_although_its_server_is_out_of_reach(on_shared, python):
    with python(STRANDED) as script:
        assert (script.wait(), script.stdout) == (0, "stranded\n")


HOLD = """
import os, time, spark_on_k8s
spark = spark_on_k8s.session("shared")
try:
    print("holding", spark.ui_url)
    time.sleep(600)
except KeyboardInterrupt:
    print("counted", spark.range(5).count())
if os.fork() == 0:
    print("forked")
time.sleep(600)
"""


def test_a_tunnel_survives_an_interrupt_and_ends_with_a_killed_kernel_that_has_forked(on_shared, python):
    with python(HOLD) as kernel:
        try:
            kernel.expect("holding")
            url = kernel.stdout.split()[1]
            os.killpg(kernel.process.pid, signal.SIGINT)  # as Jupyter does
            kernel.expect("counted 5")
            kernel.expect("forked")
            assert is_open(url)
            kernel.process.kill()
            eventually(lambda: not is_open(url))
        finally:
            os.killpg(kernel.process.pid, signal.SIGKILL)


def test_a_script_ends_cleanly_without_stopping_its_session(on_shared, python):
    with python(
        'import spark_on_k8s; print(spark_on_k8s.session("shared", progress=False).range(2).count())'
    ) as script:
        assert (script.wait(), script.stdout, script.stderr) == (0, "2\n", "")


def test_an_interrupted_start_keeps_the_server_for_down(home, small, unplaced, python):
    source = f"""
import spark_on_k8s
try:
    spark_on_k8s.session("slow", **{small | unplaced})
except KeyboardInterrupt as stop:
    print(stop.handle.run.driver_uid, stop)"""
    with python(source) as kernel:
        kernel.expect("waiting for a node")
        assert kernel.interrupt() == 0
    (driver,) = home.get("pods")["items"]
    assert kernel.stdout.startswith(driver["metadata"]["uid"])
    assert f"spark_on_k8s.down('slow', namespace='{home}')" in kernel.stdout
    assert spark_on_k8s.down("slow").status == "deletion_requested"
    assert home.remains() == []
    assert spark_on_k8s.down("slow").status == "absent"


def test_the_way_to_delete_names_the_chosen_cluster(namespace, kubeconfig, small, unplaced):
    with pytest.raises(TimeoutError) as caught:
        spark_on_k8s.session(
            "slow", kubeconfig=kubeconfig(namespace), context="sandbox", timeout=8, **small, **unplaced
        )
    assert eval(str(caught.value).split("To delete the server: ")[1]).status == "deletion_requested"
    assert namespace.remains() == []


def test_a_namespace_alone_never_deletes_on_another_cluster_than_the_environments(on_shared, kubeconfig):
    def elsewhere(config):
        config["clusters"][0]["cluster"]["server"] = "https://127.0.0.1:1"

    with spark_on_k8s.session("shared", kubeconfig=os.environ["KUBECONFIG"]) as spark:
        os.environ["KUBECONFIG"] = str(kubeconfig("default", elsewhere))
        with pytest.raises(ValueError, match="say which is meant"):
            spark_on_k8s.down("shared", namespace=on_shared.namespace.name)
        assert spark.range(2).count() == 2


def test_replace_keeps_the_options_that_were_not_given(home, small, unplaced, tmp_path):
    def start(**options):
        with pytest.raises(TimeoutError) as caught:
            spark_on_k8s.session("again", timeout=8, **options)
        return caught.value.run

    (tmp_path / "server.yaml").write_text("labels: {team: a, stage: one}\n")
    first = start(file="server.yaml", **small, **unplaced)
    second = start(labels={"stage": "two"}, replace=True)
    (driver,) = home.get("pods")["items"]
    assert first.driver_uid != second.driver_uid == driver["metadata"]["uid"]
    assert driver["metadata"]["labels"].items() >= {"team": "a", "stage": "two"}.items()


INSIDE = """
import spark_on_k8s, sys
with spark_on_k8s.session("inside", attach=sys.argv[1]) as spark:
    print(spark.client.host, spark.range(6).count())
    with spark_on_k8s.SparkOnK8S().tunnel(spark.server) as profile:
        print(profile.probe().endpoint)
"""


def run_in_a_pod(namespace, token, *arguments):
    """The pod may find a server, but not port-forward. It mounts the package and the binary from the node."""
    namespace.kubectl("create", "role", "finder", "--resource=pods,services", "--verb=get,list")
    namespace.kubectl(
        "create", "rolebinding", "finder", "--role=finder", f"--serviceaccount={namespace}:default"
    )
    libraries = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}"
    sdk, binary = (copy_for_pods(path, Path.cwd()) for path in (ROOT / "python", BINARY))
    mounts = list(enumerate({"/sdk": sdk, "/tools/spark-on-k8s": binary, libraries: libraries}.items()))
    pod = Neighbour(
        namespace,
        container={
            "volumeMounts": [{"name": f"v{n}", "mountPath": to, "readOnly": True} for n, (to, _) in mounts]
        },
        volumes=[{"name": f"v{n}", "hostPath": {"path": str(source)}} for n, (_, source) in mounts],
    )
    script = 'HOME=/tmp PATH=/tools:$PATH PYTHONPATH=/sdk:$PYTHONPATH exec python3 -c "$@"'
    done = pod.run("env", f"SPARK_CONNECT_TOKEN={token}", "bash", "-c", script, "-", *arguments)
    namespace.kubectl("delete", "pod", pod.name)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_token_server_serves_a_laptop_with_a_proxy_and_a_pod_directly(namespace, kubeconfig, small):
    token = "open/" + "sesame="
    namespace.create("Secret", "connect", stringData={"token": token})
    options = {"access": "token", "token_from_secret": "connect:token", "namespace": namespace.name, **small}
    config = kubeconfig("default")
    with pytest.raises(ConnectServerError, match="SPARK_CONNECT_TOKEN, which is not set"):
        spark_on_k8s.session("guarded", kubeconfig=config, **options)
    assert namespace.remains() == []

    with socket.socket() as no_proxy_here:
        no_proxy_here.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{no_proxy_here.getsockname()[1]}"
        # PySpark would take the second variable as a reason to use TLS.
        os.environ.update(
            SPARK_CONNECT_TOKEN=token, SPARK_CONNECT_AUTHENTICATE_TOKEN="other", grpc_proxy=proxy
        )
        spark = spark_on_k8s.session("guarded", kubeconfig=config, **options)
        assert spark.range(7).count() == 7

        client = SparkOnK8S(kubeconfig=config)
        os.environ.update(MINE=token, WRONG="open/" + "barley")
        with client.tunnel(spark.server, token_env="MINE") as profile, profile.session() as second:
            assert second.range(2).count() == 2
            assert "sesame" not in f"{profile!r} {second!r} {[tunnel.cmdline() for tunnel in tunnels()]}"
        with client.tunnel(spark.server, token_env="WRONG") as profile:
            with pytest.raises(ConnectError, match="wants a token") as refused:
                profile.session()
            with pytest.raises(ConnectError, match="token"):
                profile.probe()
    with pytest.raises(Exception, match="nowhere") as failed:
        spark.sql("select * from nowhere").collect()
    for caught in (refused, failed):
        below_the_test = caught.tb.tb_next
        frames = traceback.TracebackException(caught.type, caught.value, below_the_test, capture_locals=True)
        assert not any(word in "".join(frames.format()) for word in ("sesame", "barley"))

    server = spark.server
    printed = run_in_a_pod(namespace, token, INSIDE, server.run.app_id)
    assert printed.split() == [f"{server.service_name}.{namespace}.svc", "6", server.endpoint]

    assert spark_on_k8s.down("guarded").status == "deletion_requested"
    assert spark.is_stopped and tunnels() == [] and namespace.remains() == []


@pytest.mark.slow
def test_an_expired_session_and_an_idle_server_are_replaced(home, small):
    expiry = {
        "spark.connect.session.manager.defaultSessionTimeout": "15s",
        "spark.connect.session.manager.maintenanceInterval": "1s",
    }
    options = small | {"spark_conf": small["spark_conf"] | expiry, "idle_timeout": "45s"}
    first = spark_on_k8s.session("brief", **options)
    time.sleep(22)
    assert spark_on_k8s.session("brief", **options) is first  # it was only silent
    first.client.release_session()  # as its expiry does, once the notebook is out of touch
    second = spark_on_k8s.session("brief", **options)
    assert second is not first and second.server == first.server
    assert second.range(3).count() == 3

    eventually(lambda: tunnels() == [], 240)
    with pytest.raises(ConnectError, match="stopped: idle"):
        second.range(3).count()
    third = spark_on_k8s.session("brief", **options)
    assert third.server != first.server and third.range(3).count() == 3

    fourth = spark_on_k8s.session("brief", replace=True, idle_timeout="1h")
    assert fourth.server != third.server and third.is_stopped and fourth.range(3).count() == 3
    spark_on_k8s.down("brief")


@pytest.mark.slow
def test_udfs_work_on_a_second_server_after_the_first_was_deleted_from_a_shell(home, small, on_shared, cli):
    first = spark_on_k8s.session("a", namespace=home.name, **small)
    on_shared.cli("connect down a -n", home)
    eventually(lambda: first._route.end())
    with spark_on_k8s.session("shared") as second:
        assert second.range(4).select(functions.udf(lambda n: n * n, "long")("id")).tail(1)[0][0] == 9


def test_a_token_in_place_of_its_variables_name_is_in_no_exception_or_repr(home, small):
    token = "ghp_" + "0123456789abcdef"
    profile = spark_on_k8s.ConnectProfile("sc://127.0.0.1:1", tls=False, token_env=token)
    with pytest.raises(ConnectServerError, match="token_env names is not set") as refused:
        spark_on_k8s.session("a", access="token", token_from_secret="a:b", token_env=token, **small)
    with pytest.raises(ConnectError, match="token_env names is not set") as unset:
        profile.session()
    assert token not in repr([profile, refused.value, unset.value, vars(refused.value)])


def test_a_new_session_of_a_session_is_one_of_ours(on_shared):
    with spark_on_k8s.session("shared") as spark, spark.newSession() as other:
        spark.range(1).createTempView("mine")
        assert (other.server, other.catalog.tableExists("mine")) == (spark.server, False)
