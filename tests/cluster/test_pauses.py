"""A session and its query outlast a client that is paused or silent, with the link up."""

import contextlib
import os
import signal
import time

import pytest

from support.cli import Background, eventually
from support.notebook import Notebook
from support.spark import tunnel

TIMEOUT = "spark.connect.session.manager.defaultSessionTimeout"
PLAIN = "import os, time\nfrom pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()\n"
LONG_QUERY = """
print(os.getpid())
slow = spark.sql("SELECT reflect('java.lang.Thread', 'sleep', id + 180000L) FROM range(0, 1, 1, 1)")
print(len(slow.collect()))
"""
# The pause comes while the server has far more to send than the connection holds.
LARGE_RESULT = """
rows = spark.range(0, 600_000, 1, 20).selectExpr("id", "repeat(uuid(), 10)").toLocalIterator()
next(rows), print(os.getpid(), flush=True), os.kill(os.getpid(), 19)
print(int(sum(1 for _ in rows) == 599_999))
"""


def under_run(cli, notebook, source):
    return cli.start("connect run", *notebook.target, "--", notebook.python, "-u", "-c", PLAIN + source)


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_query_outlasts_a_pause_of_170_seconds(cli, cluster, namespace):
    notebook = Notebook(cli, namespace)
    notebook.up(*cluster.small, "--executor-cpu", 4)
    with contextlib.ExitStack() as stack:
        clients = [notebook.start(each) for each in (LONG_QUERY, LARGE_RESULT)]
        clients += [under_run(cli, notebook, each) for each in (LONG_QUERY, LARGE_RESULT)]
        for client in clients:
            stack.enter_context(client)
        pids = [int(eventually(lambda client=client: client.stdout, 240)) for client in clients]
        time.sleep(10)
        # As Ctrl-Z does, the last pause takes in the command's tunnel.
        pids.append(clients[2].process.pid)
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        try:
            time.sleep(170)
        finally:
            for pid in pids:
                os.kill(pid, signal.SIGCONT)
        for client in clients:
            assert (client.wait(240), client.stdout.split()[1:]) == (0, ["1"]), client.stderr


SILENCE = """
import time
spark.range(7).createTempView("mine")
time.sleep(25)
try:
    print(spark.table("mine").count())
except Exception as error:
    print("expired" if "SESSION_CLOSED" in str(error) else error)
"""
STREAM = """
rows = spark.readStream.format("rate").load()
rows.writeStream.format("noop").trigger(processingTime="1 hour").start()
"""


def test_silence_ends_only_a_session_with_neither_a_client_of_ours_nor_a_stream(cli, cluster, namespace):
    notebook = Notebook(cli, namespace)
    options = [f"--conf={TIMEOUT}=15s", "--conf=spark.connect.session.manager.maintenanceInterval=1s"]
    with tunnel(cli, *notebook.target, *cluster.small, *options) as up:

        def stranger(source):
            return Background([cluster.python, "-c", PLAIN + source], env=cli.env | {"SPARK_REMOTE": up.url})

        with (
            notebook.start(SILENCE) as sdk,
            under_run(cli, notebook, SILENCE) as program,
            stranger(STREAM + SILENCE) as streaming,
            stranger(SILENCE) as forgotten,
        ):
            clients = (sdk, program, streaming, forgotten)
            assert [(each.wait(), each.stdout) for each in clients] == [(0, "7\n")] * 3 + [(0, "expired\n")]
