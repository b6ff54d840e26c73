"""What users of the Python tool type first, word for word, on the plain image."""

import json
import os
import shlex
import sys

import pytest

from support.cli import Background, Cli, eventually
from support.programs import run

CREATE = """connect server create
    --image apache/spark:4.3.0-scala2.13-java21-python3-ubuntu
    --server-jar local:///opt/spark/jars/spark-connect_2.13-4.3.0.jar
    --namespace spark --service-account spark --name notebook --executors 1
    --driver-memory 1024 --executor-memory 1024 --receipt-file connect-server.json --output json"""

WAIT = """connect server wait connect-server.json
    --profile-file connect.toml --profile notebook --timeout 120 --output json"""

SESSION = """
from spark_on_k8s.connect import ConnectProfile

with ConnectProfile.from_file("connect.toml", profile="notebook").session() as spark:
    print(spark.range(100).groupBy().sum("id").first()[0])
    spark.sql("SELECT 'connected' AS status").show()
"""


@pytest.fixture
def spark_namespace(cluster):
    cluster.admin("namespace setup --user user -n spark")
    yield
    cluster.kubectl("delete", "pods", "--all", "--now", "-n", "spark")
    cluster.kubectl("delete", "namespace", "spark")


def test_create_forward_wait_query_list_and_delete(cluster, spark_namespace, tmp_path):
    cli = Cli(tmp_path, cluster.user_kubeconfig)
    server = cli("", *shlex.split(CREATE)).json["server"]
    (tmp_path / "connect.toml").write_text(
        '[profiles.notebook]\nendpoint = "sc://127.0.0.1:15002"\ntls = false\n'
    )
    driver = server["run"]["driver_pod"]
    eventually(
        lambda: "server started" in cluster.kubectl("logs", "-n", "spark", driver, check=False), 180, 1
    )
    os.environ["KUBECONFIG"] = cluster.user_kubeconfig
    forward = ["--namespace", "spark", "port-forward", f"service/{server['service_name']}", "15002:15002"]
    with Background([cluster.kubectl_path, *forward]) as kubectl:
        kubectl.expect("Forwarding from")
        seen = cli("", *shlex.split(WAIT)).json["observation"]
        assert (seen["spark_version"], seen["python_version"][:5]) == ("4.3.0", "3.10.")
        output = run(sys.executable, "-c", SESSION)
        assert output.startswith("4950\n")
        assert "|connected|" in output

    assert server["run"]["app_id"] in cli("connect server list --namespace spark").stdout
    assert (
        cli("connect server status connect-server.json --output json").json["observation"]["status"]
        == "running"
    )
    deleted = json.loads(cli("connect server delete connect-server.json --output json").stdout)
    assert deleted["deletion"]["status"] == "deletion_requested"
