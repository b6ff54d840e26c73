"""A session's requests go to the process that holds its tunnel."""

import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import psutil
import pytest
from IPython.core.interactiveshell import InteractiveShell

import spark_on_k8s
from spark_on_k8s._notebook import magic
from spark_on_k8s._notebook.progress import Progress
from support.cli import eventually


@pytest.fixture
def spark(on_shared):
    with spark_on_k8s.session("shared") as spark:
        yield spark


@pytest.fixture
def tunnel(spark):
    return psutil.Process(spark._route.destination.tunnel._process.pid)


def read(spark, path):
    return [row[0] for row in spark.read.text(path).collect()]


def on_progress(action):
    """Runs `action` in the asking thread, when a transfer first shows how far it is."""
    display = Progress()
    display.stage = lambda state: action() if state.startswith("uploading") else None
    return mock.patch("spark_on_k8s._bridge.storage.choose_progress", return_value=display)


@pytest.fixture
def long_upload(spark):
    """Starts a read that is still uploading when it first shows its progress."""
    with open("large", "wb") as sparse:
        sparse.truncate(1 << 30)
    return lambda: spark.read.text("large")


def test_reads_writes_errors_and_cells_start_no_process(spark, tunnel):
    InteractiveShell.instance()
    with mock.patch.object(subprocess, "Popen", wraps=subprocess.Popen) as start:
        for number in range(3):
            spark.sql(f"SELECT '{number}'").write.text(f"out{number}")
            assert read(spark, f"out{number}") == [str(number)]
            with pytest.raises(Exception, match="looks on your machine first"):
                read(spark, "absent")
            assert magic._run_cell("", "SELECT 1; SELECT 2").rows == [["2"]]
    InteractiveShell.clear_instance()
    assert start.call_count == 0
    assert tunnel.children() == []


def test_requests_leave_no_descriptor_or_thread_behind(spark, tunnel):
    def usage():
        return tunnel.num_fds() + tunnel.num_threads() + psutil.Process().num_fds() + threading.active_count()

    before = usage()
    for _ in range(200):
        spark._route.ask("split", {"script": "SELECT 1"})
    eventually(lambda: usage() <= before + 5)


def test_a_relative_path_means_the_working_folder_of_the_moment(spark, tunnel, tmp_path):
    for folder in ("one", "two"):
        (tmp_path / folder).mkdir()
        os.chdir(tmp_path / folder)
        Path("a.txt").write_text(folder)
        assert read(spark, "a.txt") == read(spark, "file:a.txt") == [folder]
        spark.read.text("a.txt").write.text("out")
        assert (tmp_path / folder / "out/_SUCCESS").exists()
        with pytest.raises(spark_on_k8s.ConnectServerError, match="a stream cannot read"):
            spark.readStream.text("not/yet/*")
    eventually(lambda: tunnel.cwd() == str(tmp_path))


def test_a_write_has_the_umask_of_the_moment(spark):
    usual = os.umask(0o027)
    try:
        spark.range(1).write.csv("out")
    finally:
        os.umask(usual)
    assert {path.stat().st_mode & 0o777 for path in Path("out").iterdir()} == {0o640}


def test_a_request_waits_for_one_from_another_folder(spark, long_upload, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/a.txt").write_text("other")
    Path("a.txt").write_text("first")
    with ThreadPoolExecutor() as pool:
        reads = []

        def read_elsewhere_then_interrupt():
            os.chdir("other")
            reads.append(pool.submit(read, spark, "a.txt"))
            assert spark._route.ask("split", {"script": "a; b"})["statements"] == ["a", "b"]
            raise KeyboardInterrupt

        with on_progress(read_elsewhere_then_interrupt), pytest.raises(KeyboardInterrupt):
            long_upload()
        assert reads[0].result() == ["other"]


def test_threads_ask_at_once_and_each_gets_its_own_answer(spark):
    def write_and_read(number):
        Path(f"{number}.txt").write_text(str(number))
        return read(spark, f"{number}.txt")

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(write_and_read, range(16))) == [[str(number)] for number in range(16)]


def test_an_interruption_ends_its_own_request_and_no_other(spark, tunnel, long_upload):
    Path("a.txt").write_text("a")

    def read_then_interrupt():
        assert read(spark, "a.txt") == ["a"]
        signal.default_int_handler(signal.SIGINT, None)

    with on_progress(read_then_interrupt), pytest.raises(KeyboardInterrupt):
        long_upload()
    eventually(lambda: not any(file.path.endswith("/large") for file in tunnel.open_files()))
    assert read(spark, "a.txt") == ["a"]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_tunnel_that_ends_under_a_request_is_no_interruption(tunnel, long_upload, ending):
    with (
        on_progress(lambda: tunnel.send_signal(ending)),
        pytest.raises(
            spark_on_k8s.ConnectError, match=r"lost its tunnel; run spark_on_k8s.session\(\) again"
        ),
    ):
        long_upload()


def test_a_request_that_reads_variables_is_refused_there(spark):
    with pytest.raises(ValueError, match="needs a process of its own"):
        spark._route.ask("target", {})


FORKS = """
import os, spark_on_k8s
spark = spark_on_k8s.session("shared")
def split():
    print(spark._route.ask("split", {"script": "a; b"})["statements"])
if os.fork() == 0:
    split()
    spark.stop()
    os._exit(0)
os.wait()
split()
print(spark.range(3).count())
"""


def test_a_forked_child_disturbs_no_request_of_its_parent(on_shared, python):
    with python(FORKS) as script:
        assert (script.wait(), script.stdout) == (0, "['a', 'b']\n['a', 'b']\n3\n")
