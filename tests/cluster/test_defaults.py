"""What a server does for its users without being asked."""

import re

import pytest

from support.cli import eventually
from support.mirrors import Mirrors
from support.spark import Neighbour, session, tunnel


@pytest.fixture(scope="module")
def spark(shared):
    with tunnel(shared.cli, *shared.target) as up, session(up.url) as connected:
        yield connected


def test_a_neighbour_reaches_neither_connect_nor_the_ui(shared, namespace):
    neighbour = Neighbour(namespace)
    address = shared.namespace.get("pod", shared.server["run"]["driver_pod"])["status"]["podIP"]
    assert neighbour.reaches(address, 7077)
    assert not neighbour.reaches(address, 15002)
    assert not neighbour.reaches(address, 4040)
    assert not neighbour.reaches(f"{shared.server['service_name']}.{shared.namespace}.svc", 15002)


def test_a_table_without_a_warehouse_fails_loudly(spark):
    with pytest.raises(Exception, match=r"spark\.sql\.warehouse\.dir"):
        spark.range(1000).write.saveAsTable("lost")
    assert not spark.catalog.tableExists("lost")


@pytest.mark.parametrize("path", ["/tmp/out", "out", "file:///opt/spark/work-dir/out"])
def test_a_write_to_a_pod_local_path_fails_loudly(spark, path):
    with pytest.raises(Exception, match="local to each pod"):
        spark.range(1000).write.parquet(path)


def test_a_streaming_write_to_a_pod_local_path_fails_loudly(spark):
    stream = (
        spark.readStream.format("rate").load().writeStream.option("checkpointLocation", "/tmp/checkpoint")
    )
    with pytest.raises(Exception, match="local to each pod"):
        stream.format("json").start("/tmp/stream")


def test_reads_of_the_images_files_and_other_sinks_still_work(spark):
    assert spark.read.text("/etc/passwd").count() == 2
    spark.range(10).write.format("noop").mode("overwrite").save()


def test_an_oversized_result_does_not_end_the_server(spark):
    with pytest.raises(Exception, match="maxResultSize"):
        spark.range(0, 20_000, 1, 200).selectExpr("repeat(sha2(string(id), 256), 1000)").toArrow()
    assert spark.range(10).count() == 10


def test_a_healthy_server_has_no_findings(shared):
    report = shared.cli.json("app diagnose -n", shared.namespace, "--app-id", shared.app_id)
    assert ([f for f in report["findings"] if f["severity"] == "error"], report["incomplete"]) == ([], False)
    assert report["inspected_pods"] == 2


@pytest.mark.slow
def test_a_sessions_lifetime_is_the_users_to_set(cli, cluster, namespace):
    options = [
        f"--conf=spark.connect.session.manager.{key}=2s"
        for key in ("defaultSessionTimeout", "maintenanceInterval")
    ]
    with tunnel(cli, "-n", namespace, *cluster.plain, *options) as up, session(up.url) as spark:
        spark.range(1).createTempView("brief")
        driver = up.server["run"]["driver_pod"]
        eventually(lambda: re.search(f"{spark.session_id}.* expired", namespace.kubectl("logs", driver)))
        with pytest.raises(Exception, match="SESSION_CLOSED"):
            spark.table("brief").count()


@pytest.mark.slow
def test_a_package_is_fetched_from_a_mirror_into_a_writable_cache(cli, cluster, namespace):
    mirrors = Mirrors()
    mirrors.add_maven("org.ini4j:ini4j:0.5.4")
    options = ["--package", "org.ini4j:ini4j:0.5.4", f"--conf=spark.jars.repositories={mirrors.open}/maven"]
    cli("connect run a -n", namespace, *cluster.plain, *options, "--", "/bin/true")
    assert "ini4j-0.5.4.jar" in cli("connect sql a -n", namespace, "LIST JARS").stdout


@pytest.mark.slow
def test_executor_crashes_are_survived(cli, cluster, namespace):
    with tunnel(cli, "-n", namespace, *cluster.plain) as up, session(up.url) as spark:
        app_id = up.server["run"]["app_id"]
        # By Spark's default, the fourth would end the server.
        for number in range(1, 5):
            pod = f"{app_id}-exec-{number}"
            eventually(lambda pod=pod: "Running" in namespace.kubectl("get", "pod", pod, check=False))
            namespace.kubectl("exec", pod, "--", "killall", "-9", "java", check=False)
        eventually(
            lambda: (
                [pod["metadata"]["labels"]["spark-exec-id"] for pod in namespace.executors(app_id)] == ["5"]
            )
        )
        assert spark.range(100).groupBy().sum("id").first()[0] == 4950
        findings = cli.json("app diagnose -n", namespace, "--app-id", app_id)["findings"]
        assert {finding["severity"] for finding in findings} == {"warning"}
