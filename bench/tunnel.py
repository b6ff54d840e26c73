"""The built-in tunnel beside `kubectl port-forward`, to the same port of the same pod."""

import json
import os
import socket
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from harness import ROOT, Row, new_namespace, port_forward, up


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def exercise(pid: int, port: int) -> dict[str, float]:
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # The UI's tunnel forwards nothing before it has seen a request's head.
        connection.sendall(b"HEAD / HTTP/1.1\r\nHost: localhost".ljust(60) + b"\r\n\r\n")
        assert len(connection.recv(64, socket.MSG_WAITALL)) == 64
        trips = []
        for _ in range(2000):
            start = time.perf_counter()
            connection.sendall(bytes(64))
            assert len(connection.recv(64, socket.MSG_WAITALL)) == 64
            trips.append(time.perf_counter() - start)

        buffer = bytearray(1_000_000)
        cpu, start = cpu_seconds(pid), time.perf_counter()
        connection.sendall(b"G")
        for _ in range(1000):
            assert connection.recv_into(buffer, len(buffer), socket.MSG_WAITALL) == len(buffer)
        seconds = time.perf_counter() - start
    peak = int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return {
        "trip": statistics.median(trips) * 1000,
        "time": seconds,
        "cpu": cpu_seconds(pid) - cpu,
        "memory": peak,
    }


def measure(rounds: int) -> list[Row]:
    image = os.environ["SANDBOX_IMAGE"]
    peer = {
        "name": "peer",
        "image": image,
        "command": ["python3", "-c", (ROOT / "bench/peer.py").read_text()],
    }
    ours: dict[str, list[float]] = defaultdict(list)
    theirs: dict[str, list[float]] = defaultdict(list)
    with new_namespace() as namespace, tempfile.NamedTemporaryFile("w") as patch:
        print(json.dumps({"spec": {"containers": [peer]}}), file=patch, flush=True)
        options = [
            "--image",
            image,
            "--executors",
            "1",
            "--conf",
            "spark.ui.enabled=false",
            "--driver-pod-patch",
            patch.name,
        ]
        with (
            up(namespace, *options) as (tunnel, document),
            port_forward(namespace, document["server"]["run"]["driver_pod"], 4040) as (kubectl, kubectl_port),
        ):
            sides = [
                (ours, tunnel.pid, int(document["ui_url"].rsplit(":", 1)[1])),
                (theirs, kubectl.pid, kubectl_port),
            ]
            for _ in range(rounds):
                for seen, pid, port in sides:
                    for name, value in exercise(pid, port).items():
                        seen[name].append(value)
    return [
        Row("Tunnel, 1 GB", "s", ours["time"], theirs["time"], 1),
        Row("- its own CPU time", "s", ours["cpu"], theirs["cpu"], 1),
        Row("- memory", "MB", ours["memory"], theirs["memory"], 0.5),
        Row("Tunnel, round trip of 64 bytes", "ms", ours["trip"], theirs["trip"], 1),
    ]
