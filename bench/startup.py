"""From nothing to the first answer of an executor, and what later queries cost."""

import os
import string
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from datetime import datetime
from pathlib import Path

from harness import BINARY, ROOT, Row, new_namespace, output, port_forward, read_until, running, up

# Each phase ends at the first line of the driver's log that holds these words.
MILESTONES = {
    "pod and JVM start": "Running Spark version",
    "driver start": "Going to request",
    "executor start": "Registered executor",
}
LAST_PHASE = "first query"
Figures = dict[str, float]


def query(kernel: "subprocess.Popen[str]", url: str, start: float) -> Figures:
    print(url, file=kernel.stdin, flush=True)
    read_until(kernel, "answered")
    figures = {"pyspark": time.time() - start}
    return figures | {name: float(read_until(kernel, name).split()[-1]) for name in ("heavy", "small")}


def milestones(namespace: str, pod: str, start: float) -> Figures:
    log = output("kubectl", "-n", namespace, "logs", "--timestamps", pod).splitlines()
    stamps = {
        name: next(line for line in log if words in line).split()[0] for name, words in MILESTONES.items()
    }
    return {name: datetime.fromisoformat(stamp).timestamp() - start for name, stamp in stamps.items()}


def start_stock(namespace: str, image: str, kernel: "subprocess.Popen[str]") -> Figures:
    kubectl = ["kubectl", "-n", namespace]
    manifest = string.Template((ROOT / "bench/stock.yaml").read_text()).substitute(
        IMAGE=image, NAMESPACE=namespace
    )
    start = time.time()
    output(*kubectl, "create", "-f", "-", stdin=manifest)
    output(*kubectl, "wait", "--for=condition=Ready", "pod/stock")
    # Following the log finds the moment that the port opens, so the baseline loses nothing to retries.
    with running(*kubectl, "logs", "--follow", "stock") as log:
        read_until(log, "Spark Connect server started")
    with port_forward(namespace, "service/stock", 15002) as (_, port):
        figures = query(kernel, f"sc://127.0.0.1:{port}", start)
    figures |= milestones(namespace, "stock", start) | {LAST_PHASE: figures["pyspark"]}
    output(*kubectl, "delete", "-f", "-", stdin=manifest)
    output(*kubectl, "delete", "pods", "--all")
    return figures


def start_ours(namespace: str, image: str, kernel: "subprocess.Popen[str]") -> Figures:
    start = time.time()
    with up(namespace, "--image", image, "--executors", 1) as (_, document):
        figures = {LAST_PHASE: time.time() - start} | query(kernel, document["url"], start)
    figures |= milestones(namespace, document["server"]["run"]["driver_pod"], start)
    output(BINARY, "connect", "down", "-n", namespace)
    return figures


def build_fast_start_image(image: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        context = Path(folder, "context")
        output(BINARY, "image", "init", context, "--spark-image", image, "--no-packages", "--fast-start")
        built = output(ROOT / "sandbox/registry", "push", context, "spark-fast").strip()
    output(ROOT / "sandbox/registry", "preload", built)
    return built


def measure(rounds: int) -> tuple[list[Row], dict[str, dict[str, list[float]]]]:
    """The table's rows, and every figure by server and name."""
    image = os.environ["SANDBOX_IMAGE"]
    servers = {
        "stock server": (start_stock, image),
        "connect up": (start_ours, image),
        "with --fast-start": (start_ours, build_fast_start_image(image)),
    }
    seen: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in servers}
    with new_namespace() as namespace:
        output("kubectl", "-n", namespace, "create", "serviceaccount", "stock")
        role = ["--clusterrole=edit", f"--serviceaccount={namespace}:stock"]
        output("kubectl", "-n", namespace, "create", "rolebinding", "stock", *role)
        for _ in range(rounds):
            for name, (start, server_image) in servers.items():
                with running(sys.executable, ROOT / "bench/client.py") as kernel:
                    read_until(kernel, "imported")
                    for figure, value in start(namespace, server_image, kernel).items():
                        seen[name][figure].append(value)
                print(f"{name}: {seen[name][LAST_PHASE][-1]:.1f} s", file=sys.stderr)

    stock, plain, fast = seen.values()
    rows = []
    for label, ours, target in [("unmodified image", plain, 0.55), ("fast-start image", fast, 0.40)]:
        rows += [
            Row(f"First answer, {label}", "s", ours[LAST_PHASE], stock[LAST_PHASE], target),
            Row("- until PySpark has its own answer too", "s", ours["pyspark"], stock["pyspark"]),
            Row("- then a CPU-heavy query", "s", ours["heavy"], stock["heavy"]),
            Row("- then 20 small queries", "s", ours["small"], stock["small"]),
        ]
    return rows, seen
