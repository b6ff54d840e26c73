"""A session takes from the user's machine what a local Spark would."""

import json
import re

import pytest

from support.classic import run_classic
from support.cli import Background
from support.notebook import SHOW, Notebook
from support.spark import tunnel

ZONE = "America/New_York"
SETTINGS = """
from pyspark.sql import functions as F
in_worker = F.udf(lambda: __import__("time").strftime("%z", __import__("time").localtime(0)))
show(spark.range(1).select(F.current_timezone(), in_worker()))
"""
ANSWERS = """
import datetime, locale, sys, tempfile
from pyspark.sql import functions as F

moments = [(datetime.datetime(2026, 1, 1, 22, 0),), (datetime.datetime(2026, 7, 1),)]
frame = spark.createDataFrame(moments, "ts timestamp")
print(frame.where("ts < '2026-01-02'").count())
show(frame.select("ts", F.hour("ts"), F.to_date("ts"), F.col("ts").cast("string"), F.unix_timestamp("ts")))
print(frame.toPandas().ts.tolist())
for arrow in (False, True):
    same = F.udf(lambda ts: ts, "timestamp", useArrow=arrow)
    show(frame.select(F.udf(str, useArrow=arrow)("ts"), same("ts")))
show(frame.select(F.pandas_udf(lambda ts: ts.dt.hour, "int")("ts")))
as_local_time = F.udf(lambda seconds: str(datetime.datetime.fromtimestamp(seconds).astimezone()))
show(frame.select(as_local_time(F.unix_timestamp("ts"))))
show("SELECT current_timezone(), current_user(), to_timestamp('2026-03-08 02:30'), from_unixtime(0)")
show("SELECT upper('iß'), hex(encode('é', 'utf-8'))")
show("SELECT format_number(1234.5, 1), date_format(DATE'2026-01-01', 'EEEE')")
show("SELECT reflect('java.lang.System', 'getProperty', 'file.encoding') FROM range(1)")
show(spark.range(1).select(F.udf(lambda: f"{locale.getpreferredencoding()} {sys.getfilesystemencoding()}")()))
"""
BATCHES = """
def note(frame, _):
    zone = __import__("time").strftime("%z", __import__("time").localtime(0))
    frame.sparkSession.sql(f"SELECT '{zone}'").createOrReplaceGlobalTempView("batch_zone")
rates = spark.readStream.format("rate-micro-batch").option("rowsPerBatch", 1).load()
rates.writeStream.foreachBatch(note).trigger(once=True).start().awaitTermination()
show("FROM global_temp.batch_zone")
"""
PLAIN = "from pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()\n" + SHOW


@pytest.fixture(scope="module")
def right(cluster, tmp_path_factory):
    lines = run_classic(cluster, ANSWERS, tmp_path_factory.mktemp("classic"), TZ=ZONE)
    assert lines[0] == "1"
    return lines


@pytest.fixture
def notebook(shared):
    return Notebook(shared.cli, shared.namespace, name="shared")


def run_plain(cli, target, python, source, zone):
    return cli(
        "connect run", *target, "--", python, "-c", PLAIN + source, env={"TZ": zone}
    ).stdout.splitlines()


def test_the_sdk_gives_a_local_sparks_answers_beside_a_user_in_another_zone(notebook, right):
    with notebook.start(SETTINGS * 5, env={"TZ": "Asia/Kolkata"}) as other:
        assert notebook.run(ANSWERS, env={"TZ": ZONE}) == right
        assert (other.wait(), other.stdout) == (0, "[('Asia/Kolkata', '+0530')]\n" * 5)


def test_a_program_under_run_gives_them_too(shared, cluster, right):
    lines = run_plain(shared.cli, shared.target, cluster.python, ANSWERS + BATCHES, ZONE)
    assert lines == [*right, "[('-0500',)]"]


def test_the_line_that_up_prints_brings_the_zone(shared, cluster):
    with shared.cli.start("connect up", *shared.target, env={"TZ": ZONE}) as up:
        up.expect("getOrCreate()")
        line = re.search(r".*getOrCreate\(\)", up.stdout)[0]
        with Background([cluster.python, "-c", f"{line}\n{SHOW}{SETTINGS}"], env=shared.cli.env) as kernel:
            assert (kernel.wait(), kernel.stdout) == (0, f"[('{ZONE}', '-0500')]\n"), kernel.stderr


@pytest.mark.parametrize(
    ("zone", "offset"), [(ZONE, "-05:00"), ("UTC+3", "-03:00"), (":/usr/share/zoneinfo/Asia/Tokyo", "+09:00")]
)
def test_sql_has_the_zone_in_any_form(shared, zone, offset):
    query = "SELECT TIMESTAMP'2026-01-01 22:00' AS t"
    done = shared.cli("connect sql --format jsonl", *shared.target, query, env={"TZ": zone})
    assert done.stdout == f'{{"t":"2026-01-01T22:00:00.000000{offset}"}}\n'


def test_a_zone_without_a_name_reaches_pandas(notebook):
    source = 'print(spark.sql("SELECT timestamp_seconds(0) AS t").toPandas().t[0])'
    assert notebook.run(source, env={"TZ": "JST-9"}) == ["1970-01-01 09:00:00"]


def test_the_users_own_setting_wins_until_it_is_unset(notebook):
    key = "spark.sql.session.timeZone"
    source = f"spark.conf.set('{key}', 'UTC'){SETTINGS}spark.conf.unset('{key}'){SETTINGS}"
    assert notebook.run(source, env={"TZ": ZONE}) == ["[('UTC', '-0500')]", f"[('{ZONE}', '-0500')]"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("option", "seen"),
    [
        ("--conf=spark.sql.session.timeZone=Asia/Tokyo", "('Asia/Tokyo', '-0500')"),
        ("--env=TZ=GMT", "('GMT', '+0000')"),
    ],
)
def test_the_servers_setting_wins(cli, cluster, namespace, option, seen):
    target = ["a", "-n", namespace]
    with tunnel(cli, *target, *cluster.small, option):
        assert run_plain(cli, target, cluster.python, SETTINGS, ZONE) == [f"[{seen}]"]


@pytest.mark.slow
def test_an_images_own_zone_and_plugins_change_nothing(cli, cluster, namespace):
    files = {"spark-env.sh": "export TZ=Etc/UTC\n", "spark-defaults.conf": "spark.plugins.defaultList \n"}
    namespace.create("ConfigMap", "conf", data=files)
    mount = {
        "name": "spark-kubernetes-driver",
        "volumeMounts": [{"name": "c", "mountPath": "/opt/spark/conf"}],
    }
    patch = {"spec": {"containers": [mount], "volumes": [{"name": "c", "configMap": {"name": "conf"}}]}}
    (cli.home / "patch.json").write_text(json.dumps(patch))
    target = ["a", "-n", namespace]
    with tunnel(cli, *target, *cluster.small, "--driver-pod-patch", "patch.json"):
        assert run_plain(cli, target, cluster.python, SETTINGS, ZONE) == [f"[('{ZONE}', '-0500')]"]
