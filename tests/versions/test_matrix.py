"""The main workflow on the oldest Spark that is supported, with its own PySpark."""

import pytest

from support.cli import eventually

JOB = """
from pyspark.sql import SparkSession, functions

spark = SparkSession.builder.getOrCreate()
double = functions.pandas_udf(lambda column: column * 2, "long")
print(spark.version, spark.range(100).select(functions.sum(double("id"))).first()[0])
for write in (lambda to: to.saveAsTable("lost"), lambda to: to.parquet("/tmp/lost")):
    try:
        write(spark.range(10).write)
    except Exception as error:
        print("spark.sql.warehouse.dir" in str(error), "local to each pod" in str(error))
"""


@pytest.mark.slow
def test_run_sql_wait_idle_stop_and_down(cli, cluster, namespace):
    target = ["old", "-n", namespace]
    python = cluster.home / "spark-4.0.1/bin/python"
    options = [
        *cluster.small,
        "--image",
        cluster.image.replace(cluster.spark_version, "4.0.1"),
        "--idle-timeout",
        20,
    ]
    done = cli("connect run", *target, *options, "--", python, "-c", JOB)
    assert done.stdout.splitlines() == ["4.0.1 9900", "True False", "False True"]
    assert "warning:" not in done.stderr

    query = "SELECT 1.50 AS d, array(1, NULL) AS a, TIMESTAMP'2024-01-02 03:04:05Z' AS t"
    assert (
        cli("connect sql --format jsonl", *target, query).stdout
        == '{"d":1.50,"a":[1,null],"t":"2024-01-02T03:04:05.000000Z"}\n'
    )
    waited = cli.json("connect server wait", *target, "--python", cluster.python)
    assert [warning["code"] for warning in waited["warnings"]] == ["version_skew"]
    eventually(lambda: "stopped: idle" in cli("connect server status", *target).stdout)
    log = cli("connect server logs", *target).stdout
    assert "orbidden" not in log
    cli("connect down", *target)
    assert namespace.remains() == []
