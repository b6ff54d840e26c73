"""Python workers do not outlast their sessions' use of them."""

import pytest

from support.notebook import Notebook

# For each session, it prints the executor's Python processes, their megabytes, and its JVM's threads.
SESSIONS = """
from pyspark.sql import SparkSession, functions

def read(file):
    try:
        return file.read_text()
    except OSError:  # its process or thread has just ended
        return ""

def in_executor(_):
    from pathlib import Path
    texts = filter(None, map(read, Path("/proc").glob("[0-9]*/status")))
    states = [dict(line.split(":", 1) for line in text.splitlines()) for text in texts]
    pythons = [each for each in states if "python" in each["Name"] and "VmRSS" in each]
    (java,) = [each for each in states if "java" in each["Name"]]
    megabytes = sum(int(each["VmRSS"].split()[0]) for each in pythons) >> 10
    # Spark cleans up blocks in a pool of up to 100 threads, which comes and goes.
    names = [read(each) for each in Path(f"/proc/{int(java['Pid'])}/task").glob("*/comm")]
    threads = sum(not name.startswith("block-manager") for name in names)
    return __import__("pandas").Series([f"{len(pythons)} {megabytes} {threads}"])

for number in range(COUNT):
    # To the server, one that is never stopped is like one whose process was killed.
    session = spark.newSession()
    print(session.range(0, 1, 1, 1).select(functions.pandas_udf(in_executor, "string")("id")).first()[0])
    if number % 2:
        session.stop()
"""


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("count", [12, pytest.param(100, marks=pytest.mark.slow)])
def test_sessions_with_udfs_leave_the_executors_memory_flat(shared, count):
    before = shared.namespace.executors(shared.app_id)
    with Notebook(shared.cli, shared.namespace, name="shared").start(
        SESSIONS.replace("COUNT", str(count))
    ) as kernel:
        assert kernel.wait(1100) == 0, kernel.stderr
    print(kernel.stdout)
    processes, megabytes, threads = zip(
        *(map(int, line.split()) for line in kernel.stdout.splitlines()[3:]), strict=True
    )
    assert max(processes) <= 4
    assert megabytes[-1] < 1.2 * megabytes[0]
    assert threads[-1] < threads[0] + 8
    assert [pod["metadata"]["uid"] for pod in shared.namespace.executors(shared.app_id)] == [
        pod["metadata"]["uid"] for pod in before
    ]
