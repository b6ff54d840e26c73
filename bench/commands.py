"""The delay of short commands, beside kubectl's for the same objects."""

import json
import os
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from harness import BINARY, PACKAGED_BINARY, Row, new_namespace, output, up

SERVERS = "spark-role=driver,spark-on-k8s.io/connect-server=true"


def run_once(command: Sequence[str], lines: int) -> tuple[float, float]:
    """Milliseconds and peak megabytes. The command must print at least `lines` lines."""
    start = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], capture_output=True, text=True, check=True)
    elapsed = time.perf_counter() - start
    assert done.stdout.count("\n") >= lines, done.stdout
    return elapsed * 1000, int(done.stderr.split()[-1]) * 1024 / 1e6


def compare(
    work: str, ours: str, theirs: str, lines: int, runs: int, ratio: float, megabytes: float
) -> list[Row]:
    commands = [[PACKAGED_BINARY, *ours.split()], [BINARY, *ours.split()], ["kubectl", *theirs.split()]]
    # The first turn fills the page cache and kubectl's discovery cache.
    turns = [[run_once(command, lines) for command in commands] for _ in range(runs + 1)][1:]
    (our_times, our_memory), (built_times, _), (their_times, their_memory) = (
        zip(*side, strict=True) for side in zip(*turns, strict=True)
    )
    return [
        Row(work, "ms", our_times, their_times, ratio),
        Row("- memory", "MB", our_memory, their_memory, most_value=megabytes),
        Row("- as `./dev build` links it", "ms", built_times, their_times, ratio),
    ]


def compare_lists(namespace: str, count: int, runs: int, ratio: float, megabytes: float) -> list[Row]:
    ours, theirs = f"connect server list -n {namespace}", f"get pods -n {namespace} -l {SERVERS}"
    return compare(
        f"`list`, {count:,} server{'s' * (count > 1)}", ours, theirs, count + 1, runs, ratio, megabytes
    )


def measure_one_server(rounds: int) -> list[Row]:
    with new_namespace() as namespace:
        with up(namespace, "--image", os.environ["SANDBOX_IMAGE"], "--executors", 1) as (_, document):
            app_id = document["server"]["run"]["app_id"]
        attaching = []
        for _ in range(rounds * 4):
            start = time.perf_counter()
            with up(namespace):
                attaching.append(time.perf_counter() - start)
        objects = f"pod/{app_id}-driver service/{app_id} service/{app_id}-connect"
        status = f"connect server status spark-connect -n {namespace}"
        return [
            Row("`up` to a running server", "s", attaching, most_value=0.5),
            *compare_lists(namespace, 1, rounds * 8, 0.35, 30),
            *compare("`status`", status, f"get -n {namespace} {objects}", 4, rounds * 8, 0.35, 30),
        ]


def measure_many_servers(rounds: int) -> list[Row]:
    """The servers are copies of a real driver pod, which no scheduler takes."""
    with new_namespace() as namespace:
        output(
            BINARY,
            "connect",
            "server",
            "create",
            "-n",
            namespace,
            "--image",
            "spark",
            "--driver-node-selector",
            "a=b",
        )
        (pod,) = json.loads(output("kubectl", "-n", namespace, "get", "pods", "-o", "json"))["items"]
        spec = pod["spec"] | {"schedulerName": "none"}
        annotations, labels = pod["metadata"]["annotations"], pod["metadata"]["labels"]

        def copy(app_id: str) -> str:
            metadata = {
                "name": f"{app_id}-driver",
                "annotations": annotations,
                "labels": labels | {"spark-app-id": app_id},
            }
            return json.dumps({"apiVersion": "v1", "kind": "Pod", "spec": spec, "metadata": metadata})

        def create(numbers: range) -> None:
            stream = "\n".join(copy(f"copy-{number:032x}") for number in numbers)
            output("kubectl", "-n", namespace, "create", "--validate=false", "-f", "-", stdin=stream)

        rows = []
        for first, count in [(1, 50), (50, 500), (500, 5000)]:
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(create, (range(first + part, count, 8) for part in range(8))))
            time.sleep(5)  # for the controllers to catch up
            # `list` has its default time-out, and fails the run if that is too short.
            rows += compare_lists(namespace, count, rounds, 0.5, 100)
        return rows
