"""Changing a live server's size."""

from support.cli import eventually

SLEEP = "SELECT reflect('java.lang.Thread', 'sleep', 25000L) FROM range(0, 1, 1, 1)"


def test_sessions_and_a_running_query_outlast_every_change_of_size(server):
    cli = server.cli

    def executors():
        pods = server.namespace.get("pods", "-l", "spark-role=executor")["items"]
        return {
            pod["metadata"]["name"]
            for pod in pods
            if pod["status"]["phase"] == "Running" and "deletionTimestamp" not in pod["metadata"]
        }

    source = f"""
        import time, urllib.request
        def registered():
            url = f"{{spark.ui_url}}/api/v1/applications/{{spark.server.run.app_id}}/executors"
            return len(json.load(urllib.request.urlopen(url))) - 1
        spark.range(7).createTempView("mine")
        from concurrent.futures import ThreadPoolExecutor
        query = ThreadPoolExecutor().submit(spark.sql({SLEEP!r}).collect)
        print(spark.server.scale(2))
        while registered() < 2:
            time.sleep(0.3)
        assert spark_on_k8s.session("a", executors=1, progress=False) is spark
        print("shrunk while running:", not query.done())
        query.result()
        print("query ended")
        while not os.path.exists("at-zero"):
            time.sleep(0.2)
        print("rows:", spark.table("mine").count())
        """
    first = executors()
    with server.notebook.start(source) as kernel:
        kernel.expect("shrunk while running")
        eventually(lambda: executors() == first)  # the idle one went
        kernel.expect("query ended")
        assert "0 to 1 executors" in cli("connect scale a --executors 0").stdout
        eventually(lambda: not executors())
        assert "0 to 1 wanted, 0 running" in cli("connect server status a").stdout
        (cli.home / "at-zero").touch()
        assert kernel.wait() == 0, kernel.stderr
    assert kernel.stdout.splitlines()[0] == "2 executors" and "rows: 7" in kernel.stdout
    assert (
        "is above --max-executors"
        in cli("connect scale a --min-executors 3 --max-executors 2", code=2).stderr
    )
    assert "Scaled a in place" in cli("connect run a --executors 1 -- /bin/true").stderr
    assert cli.json("connect list")["items"][0]["executors"] == {
        "wanted": 1,
        "most": None,
        "running": 1,
        "pending": 0,
    }
