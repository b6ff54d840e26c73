"""No write may land on a pod's own disk, and none may delete anything before it is refused."""

import json
import os
from types import SimpleNamespace
from unittest import mock

import pytest

from support.cli import Cli
from support.cluster import Namespace
from support.spark import session, tunnel

LOCAL = "local to each pod"


@pytest.fixture(scope="module")
def server(release, tmp_path_factory):
    """It has Hive's catalog, a warehouse on the shared /data, and /private on the driver alone."""
    cli = Cli(tmp_path_factory.mktemp("guard"), release.user_kubeconfig)
    with Namespace(release) as namespace, namespace.shared_claim("data") as data:
        mount = {
            "name": "spark-kubernetes-driver",
            "volumeMounts": [{"name": "private", "mountPath": "/private"}],
        }
        private = data.with_name(f"{data.name}-private")
        private.mkdir()
        private.chmod(0o777)
        volume = {"name": "private", "hostPath": {"path": str(private)}}
        options = {
            "volumes": ["data:/data"],
            "warehouse": "/data/tables",
            "spark_conf": {"spark.sql.catalogImplementation": "hive", "spark.sql.shuffle.partitions": 1},
            "driver_pod_patch": {"spec": {"containers": [mount], "volumes": [volume]}},
        }
        (cli.home / "server.yaml").write_text(json.dumps(options))
        with tunnel(cli, "-n", namespace, *release.small, "-f", "server.yaml") as up:
            yield SimpleNamespace(url=up.url, data=data, private=private)


@pytest.fixture(scope="module")
def spark(server):
    with session(server.url) as connected:
        yield connected


def stream(spark, checkpoint, source="/data/in"):
    writer = spark.readStream.schema("id long").parquet(source).writeStream.trigger(availableNow=True)
    return writer.option("checkpointLocation", checkpoint) if checkpoint else writer


def test_a_lasting_sink_needs_a_lasting_checkpoint(spark, server):
    spark.range(100).write.parquet("/data/in")
    for start in (
        lambda writer: writer.start("/data/out"),
        lambda writer: writer.toTable("streamed"),
        lambda writer: writer.foreach(lambda row: None).start(),
    ):
        with pytest.raises(Exception, match="Refusing the checkpoint at file:/tmp/ck"):
            start(stream(spark, "/tmp/ck"))
    assert list(server.data.glob("out/*.parquet")) == []

    stream(spark, "/data/ck").start("/data/out").awaitTermination()
    spark.range(50).write.mode("append").parquet("/data/in")
    stream(spark, "/data/ck").start("/data/out").awaitTermination()
    assert spark.read.parquet("/data/out").count() == 150

    stream(spark, "/tmp/memory").format("memory").queryName("seen").start().awaitTermination()
    stream(spark, None).foreach(lambda row: None).start().awaitTermination()
    assert spark.table("seen").count() == 150


def test_the_sessions_default_checkpoint_folder_counts_too(server):
    with session(server.url) as spark:
        spark.conf.set("spark.sql.streaming.checkpointLocation", "/tmp/checkpoints")
        with pytest.raises(Exception, match="Refusing the checkpoint"):
            spark.readStream.format("rate").load().writeStream.queryName("named").start("/data/rates")


@pytest.mark.parametrize("kind", ["USING parquet", "STORED AS textfile"])
def test_a_partition_with_a_location_of_its_own(spark, kind):
    table = f"parts_{kind.split()[-1]}"
    spark.sql(f"CREATE TABLE {table} (id INT) {kind} PARTITIONED BY (day INT)")
    spark.sql(f"ALTER TABLE {table} ADD PARTITION (day = 1) LOCATION '/tmp/{table}'")
    spark.sql(f"INSERT INTO {table} PARTITION (DAY = 2) VALUES (7)")
    for insert in (f"INTO {table} PARTITION (day = 1) VALUES (8)", f"OVERWRITE {table} VALUES (8, 1)"):
        spark.conf.set("hive.exec.dynamic.partition.mode", "nonstrict")
        with pytest.raises(Exception, match=LOCAL):
            spark.sql(f"INSERT {insert}")
    assert [row.id for row in spark.table(table).where("day = 2").collect()] == [7]


def test_load_data_does_not_move_the_only_copy_onto_a_pod(spark, server):
    (server.data / "only.txt").write_text("1\n")
    spark.sql("CREATE TABLE local_text (id INT) STORED AS textfile LOCATION '/tmp/local_text'")
    with pytest.raises(Exception, match=LOCAL):
        spark.sql("LOAD DATA INPATH '/data/only.txt' INTO TABLE local_text")
    spark.sql("CREATE TABLE shared_text (id INT) STORED AS textfile")
    spark.sql("LOAD DATA INPATH '/data/only.txt' INTO TABLE shared_text")
    assert spark.table("shared_text").count() == 1


def test_an_overwrite_that_is_refused_keeps_the_old_table(spark):
    spark.range(10).write.saveAsTable("kept")
    with pytest.raises(Exception, match=LOCAL):
        spark.range(3).write.mode("overwrite").option("path", "/tmp/kept").saveAsTable("kept")
    assert spark.table("kept").count() == 10
    spark.range(3).write.mode("overwrite").saveAsTable("kept")
    assert spark.table("kept").count() == 3


def test_a_models_overwrite_that_is_refused_deletes_nothing(spark, server):
    from pyspark.ml import Pipeline
    from pyspark.ml.feature import Binarizer

    (server.private / "model").mkdir()
    (server.private / "model").chmod(0o777)
    (server.private / "model/precious").write_text("")
    with (
        mock.patch.dict(os.environ, SPARK_CONNECT_MODE_ENABLED="1"),
        mock.patch.object(type(spark)._active_session, "session", spark, create=True),
    ):
        stage = Binarizer(inputCol="a", outputCol="b")
        for model in (stage, Pipeline(stages=[stage])):
            with pytest.raises(Exception, match=LOCAL):
                model.write().overwrite().save("/private/model")
        assert (server.private / "model/precious").exists()
        stage.write().overwrite().save("/data/model")
        assert Binarizer.load("/data/model").getOutputCol() == "b"
