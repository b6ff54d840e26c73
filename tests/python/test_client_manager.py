"""The names by which scripts for the Python tool choose a cluster and know a driver."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from spark_on_k8s import client, connect_server
from spark_on_k8s.client import SparkOnK8S
from spark_on_k8s.k8s.sync_client import KubernetesClientManager
from spark_on_k8s.utils.run import RunHandle


class NoPods(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.namespaces.append(self.path.split("/")[4])
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b'{"kind": "PodList", "metadata": {}, "items": []}')

    def log_message(self, *_):
        pass


@pytest.fixture
def namespace_asked(tmp_path):
    """Writes `two.conf`, whose contexts have namespaces of their names. Gives the one that is listed."""
    with ThreadingHTTPServer(("127.0.0.1", 0), NoPods) as server:
        server.namespaces = []
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        config = {
            "current-context": "usual",
            "contexts": [
                {"name": n, "context": {"cluster": "c", "namespace": n}} for n in ("usual", "other")
            ],
            "clusters": [{"name": "c", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
        }
        (tmp_path / "two.conf").write_text(json.dumps(config))

        def ask(manager):
            assert SparkOnK8S(k8s_client_manager=manager).list_connect_servers() == []
            return server.namespaces[-1]

        yield ask
        server.shutdown()


def test_the_file_and_the_context_choose_the_cluster(namespace_asked):
    assert namespace_asked(KubernetesClientManager(config_file="two.conf")) == "usual"
    manager = KubernetesClientManager(config_file="two.conf", context="other")
    os.chdir("/")
    assert namespace_asked(manager) == "other"


def test_what_is_left_out_comes_from_the_environment(namespace_asked):
    os.environ.update(SPARK_ON_K8S_CONFIG_FILE="two.conf", SPARK_ON_K8S_CONTEXT="other")
    assert namespace_asked(KubernetesClientManager()) == "other"


def test_in_cluster_true_wins_over_every_kubeconfig(namespace_asked):
    os.environ.update(KUBECONFIG="two.conf", SPARK_ON_K8S_IN_CLUSTER="false")
    with pytest.raises(ValueError, match=r"^in_cluster is set, but this is no pod"):
        namespace_asked(KubernetesClientManager(config_file="two.conf", context="other", in_cluster=True))


def test_in_cluster_false_wins_over_the_variable(namespace_asked):
    os.environ.update(KUBECONFIG="two.conf", SPARK_ON_K8S_IN_CLUSTER="true")
    with pytest.raises(ValueError, match="SPARK_ON_K8S_IN_CLUSTER is set, but this is no pod"):
        namespace_asked(KubernetesClientManager())
    assert namespace_asked(KubernetesClientManager(in_cluster=False)) == "usual"


def test_what_cannot_be_honoured_is_refused():
    with pytest.raises(ValueError, match="client_configuration is not supported"):
        KubernetesClientManager(client_configuration=object())
    with pytest.raises(TypeError, match="in_cluster must be True, False or None"):
        KubernetesClientManager(in_cluster="false")
    with pytest.raises(TypeError, match="must be a KubernetesClientManager, not a str"):
        SparkOnK8S(k8s_client_manager="staging")
    with pytest.raises(ValueError, match="leave out kubeconfig and context"):
        SparkOnK8S(context="a", k8s_client_manager=KubernetesClientManager(context="b"))


def test_a_driver_is_a_run_handle_in_each_place():
    assert client.RunHandle is connect_server.RunHandle is RunHandle
    run = RunHandle(namespace="team", app_id="a-1", driver_pod="a-1-driver", driver_uid="u1")
    made = connect_server.ConnectServerHandle(run, "a-1-connect", "u2", "u3", 15002)
    assert connect_server.ConnectServerHandle.from_dict(made.to_dict()).run == run
