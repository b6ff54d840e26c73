"""The client on the real cluster."""

import base64
import dataclasses
import json
import os
import pty
import subprocess
import sys
import warnings

import pyspark
import pytest

from spark_on_k8s import SparkOnK8SWarning
from spark_on_k8s.client import ExecutorInstances, PodResources, SparkOnK8S
from spark_on_k8s.connect import ConnectError, ConnectProfile
from spark_on_k8s.connect_server import (
    ConnectServerConfig,
    ConnectServerCreateError,
    ConnectServerError,
    ConnectServerHandle,
    ConnectServerOwnershipError,
    ConnectServerTimeout,
)
from support.cli import eventually
from support.spark import kubectl_forward


def test_the_whole_workflow_through_a_tunnel_of_the_users_own(cluster, namespace, tmp_path):
    os.environ["KUBECONFIG"] = cluster.user_kubeconfig
    client = SparkOnK8S()
    resources = PodResources(cpu=1, memory=1024, memory_overhead=512)
    config = ConnectServerConfig(
        image=cluster.plain_image,
        server_jar=cluster.server_jar,
        namespace=namespace.name,
        service_account="spark",
        app_name="workflow",
        driver_resources=resources,
        executor_resources=resources,
        executor_instances=ExecutorInstances(initial=1),
        spark_conf={"spark.sql.shuffle.partitions": "3"},
    )
    server = ConnectServerHandle.from_dict(client.create_connect_server(config).to_dict())
    assert server.endpoint == f"sc://{server.service_name}.{namespace}.svc:15002"

    with kubectl_forward(cluster, namespace, server.service_name) as port:
        endpoint = f"sc://127.0.0.1:{port}"
        with pytest.warns(SparkOnK8SWarning, match="Python UDFs will fail"):
            ready = client.wait_connect_server_ready(
                server, profile=ConnectProfile(endpoint, tls=False), timeout=300
            )
        assert (ready.status, ready.spark_version) == ("ready", cluster.spark_version)
        assert ready.client_version == pyspark.__version__

        (tmp_path / "profiles.toml").write_text(f'[profiles.mine]\nendpoint = "{endpoint}"\ntls = false\n')
        profile = ConnectProfile.from_file("profiles.toml", profile="mine")
        assert profile.probe().query_ready
        with profile.session() as spark:
            assert spark.range(1, 21).groupBy().sum("id").first()[0] == 210
            assert spark.conf.get("spark.sql.shuffle.partitions") == "3"

    status = client.connect_server_status(server)
    assert (status.status, status["missing"], status.executors.running) == ("running", [], 1)
    assert [item["app_id"] for item in client.list_connect_servers(namespace.name)] == [server.run.app_id]
    assert client.delete_connect_server(server).status == "deletion_requested"
    eventually(lambda: not namespace.remains(), 120)
    assert client.connect_server_status(server).status == "missing"
    assert client.delete_connect_server(server).status == "absent"


def test_a_timeout_carries_its_findings_and_leaves_the_server(cluster, home, unplaced):
    client = SparkOnK8S()
    server = client.create_connect_server(ConnectServerConfig(cluster.image, **unplaced))
    findings = eventually(lambda: client.diagnose_app(home.name, server.run.app_id).findings)
    with pytest.raises(TimeoutError, match="waiting for a node") as caught:
        client.wait_connect_server_ready(server, timeout=8)
    error = caught.value
    assert isinstance(error, ConnectServerTimeout)
    assert (error.handle, error.run, error.phase) == (server, server.run, "wait")
    assert [each.code for each in error.findings] == [each.code for each in findings] != []
    assert findings[0].next_step in str(error)
    assert client.connect_server_status(server).status == "starting"


def test_a_stale_handle_deletes_nothing(cluster, home, unplaced):
    client = SparkOnK8S()
    server = client.create_connect_server(ConnectServerConfig(cluster.image, **unplaced))
    before = home.remains()
    with pytest.raises(ConnectServerOwnershipError, match="stale"):
        client.delete_connect_server(dataclasses.replace(server, service_uid="another"))
    assert home.remains() == before
    client.delete_connect_server(server, wait=True)
    assert home.remains() == []
    with pytest.raises(ConnectServerError, match="not found") as caught, client.tunnel(server):
        pass
    assert caught.value.code == "not_found"


def test_a_failed_creation_tells_its_phase_identity_and_cleanup(cluster, home, unplaced):
    home.create("ResourceQuota", "no-services", spec={"hard": {"services": "0"}})
    eventually(lambda: home.get("resourcequota", "no-services").get("status", {}).get("used"))
    with pytest.raises(ConnectServerCreateError, match="quota") as caught:
        SparkOnK8S().create_connect_server(ConnectServerConfig(cluster.image, **unplaced))
    error = caught.value
    assert (error.phase, error.cleanup.status, error.handle) == ("driver_service", "requested", None)
    assert error.run.driver_uid and error.findings
    eventually(lambda: not home.remains())


def test_kubeconfig_and_context_select_the_cluster(cluster, namespace, kubeconfig, unplaced):
    path = kubeconfig(namespace, lambda config: config.pop("current-context"))
    with pytest.raises(ValueError, match="choose one with context"):
        SparkOnK8S(kubeconfig=path).list_connect_servers()
    client = SparkOnK8S(kubeconfig=path.name, context="sandbox")
    os.chdir("/")
    server = client.create_connect_server(ConnectServerConfig(cluster.image, **unplaced))
    assert server.run.namespace == namespace.name
    assert "starting" in server._repr_html_()


@pytest.fixture
def login_plugin(namespace, kubeconfig, tmp_path):
    """A kubeconfig whose user logs in with a plugin, which runs `script` first."""

    def use(script, mode):
        def edit(config):
            user = config["users"][0]["user"]
            status = {
                "clientCertificateData": base64.b64decode(user.pop("client-certificate-data")).decode(),
                "clientKeyData": base64.b64decode(user.pop("client-key-data")).decode(),
            }
            version = "client.authentication.k8s.io/v1"
            answer = {"kind": "ExecCredential", "apiVersion": version, "status": status}
            (tmp_path / "answer").write_text(json.dumps(answer))
            arguments = ["-c", f"{script} && /bin/cat answer"]
            user["exec"] = {
                "apiVersion": version,
                "command": "/bin/sh",
                "args": arguments,
                "interactiveMode": mode,
            }

        os.environ["KUBECONFIG"] = str(kubeconfig(namespace, edit))

    return use


def test_a_login_plugins_prompt_shows_while_it_waits(login_plugin, python, tmp_path):
    login_plugin("printf 'enter code 42' >&2; until [ -e done ]; do /bin/sleep 0.1; done", "IfAvailable")
    source = """
import sys, spark_on_k8s
class Cell:
    def write(self, text):
        if "enter code 42" in text:
            open("done", "w").close()
    def flush(self): pass
sys.stderr = Cell()
print(spark_on_k8s.SparkOnK8S().list_connect_servers(timeout=60))"""
    with python(source) as script:
        assert (script.wait(), script.stdout) == (0, "[]\n")


def test_a_login_plugin_gets_the_terminal(login_plugin):
    login_plugin('read -r word && [ "$word" = sesame ]', "Always")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"sesame\n")
    source = "import spark_on_k8s; print(spark_on_k8s.SparkOnK8S().list_connect_servers())"
    output = subprocess.check_output([sys.executable, "-c", source], stdin=terminal, stderr=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert output == b"[]\n"


def test_a_tunnel_logs_in_at_the_terminal_and_then_leaves_it(login_plugin, shared):
    login_plugin('read -r word </dev/tty && [ "$word" = sesame ]', "IfAvailable")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"sesame\n")
    source = f"""
import os, psutil, spark_on_k8s as sok
with sok.SparkOnK8S().tunnel(sok.ConnectServerHandle.from_dict({shared.server})):
    print(os.getsid(psutil.Process().children()[0].pid) != os.getsid(0))"""
    with_terminal = ["/usr/bin/setsid", "--ctty", "--wait", sys.executable, "-c", source]
    output = subprocess.check_output(with_terminal, stdin=terminal, stderr=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert output == b"True\n"


def test_a_timeout_in_the_profiles_place_is_refused(shared):
    with pytest.raises(TypeError, match="profile must be"):
        SparkOnK8S().wait_connect_server_ready(ConnectServerHandle.from_dict(shared.server), 300)


def test_sessions_through_a_tunnel_are_independent_and_released(on_shared):
    server = ConnectServerHandle.from_dict(on_shared.server)
    with SparkOnK8S().tunnel(server) as profile:
        with pytest.raises(ZeroDivisionError), profile.session() as first, profile.session() as second:
            first.range(3).createTempView("mine")
            assert not second.catalog.tableExists("mine")
            with first.cloneSession() as clone:
                assert (clone.table("mine").count(), clone.server) == (3, server)
            assert first.table("mine").count() == 3
            raise ZeroDivisionError
        assert first.is_stopped and second.is_stopped
        assert f'href="{profile.ui_url}/jobs/"' in server._repr_html_()
        late = profile.session()
    assert "href" not in server._repr_html_()
    with pytest.raises(ConnectError, match="tunnel was closed"):
        late.range(1).count()
    late.stop()


def test_another_pyspark_is_warned_of_with_its_command_and_another_python_is_not(
    on_shared, cluster, monkeypatch
):
    server = ConnectServerHandle.from_dict(on_shared.server)
    with warnings.catch_warnings():
        warnings.simplefilter("error", SparkOnK8SWarning)
        assert SparkOnK8S().wait_connect_server_ready(server, timeout=300).warnings == []

    other = {
        "executable": "/k/python",
        "version": "3.99.0",
        "pyspark_version": "4.99.0",
        "pyspark_package": "pyspark",
    }
    monkeypatch.setattr("spark_on_k8s.client.local_python", lambda: other)
    with pytest.warns(SparkOnK8SWarning) as caught:
        ready = SparkOnK8S().wait_connect_server_ready(server, timeout=300)
    (warning,) = caught
    spark = cluster.spark_version.rsplit(".", 1)[0]
    assert f"/k/python -m pip install 'pyspark=={spark}.*'" in str(warning.message)
    assert [each.code for each in ready.warnings] == ["version_skew"]
