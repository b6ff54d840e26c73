"""The built-in tunnel under load and through outages."""

import contextlib
import hashlib
import os
import socket
import struct
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.cli import BINARY, eventually
from support.spark import session, tunnel

HTTP2_HELLO = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])


@pytest.fixture
def up(shared):
    with tunnel(shared.cli, *shared.target) as held:
        yield held
        assert held.interrupt() == 130, held.stderr


def greet(port):
    """A connection on which Spark has answered with its HTTP/2 settings."""
    connection = socket.create_connection(("127.0.0.1", port), 60)
    connection.sendall(HTTP2_HELLO)
    assert connection.recv(9, socket.MSG_WAITALL)[3:4] == b"\x04"
    return connection


def holdings(up):
    return [len(os.listdir(f"/proc/{up.process.pid}/{kind}")) for kind in ("fd", "task")]


def check_memory(up):
    if b"san_init" not in BINARY.read_bytes():  # a sanitizer's own memory dwarfs the tunnel's
        status = Path(f"/proc/{up.process.pid}/status").read_text()
        peak = int(status.split("VmHWM:")[1].split()[0]) / 1024
        print(f"peak memory: {peak:.0f} MiB")
        assert peak < 47


def test_listens_on_loopback_only_and_serves_the_ui(up, shared):
    ports = {up.port, int(up.ui_url.rsplit(":", 1)[1])}
    rows = [
        line.split()
        for name in ("tcp", "tcp6")
        for line in Path(f"/proc/net/{name}").read_text().splitlines()[1:]
    ]
    bound = {row[1] for row in rows if row[3] == "0A" and int(row[1].split(":")[1], 16) in ports}
    assert bound == {f"0100007F:{port:04X}" for port in ports}
    assert shared.app_id in urllib.request.urlopen(f"{up.ui_url}/api/v1/applications").read().decode()


def test_many_connections_leak_nothing(up):
    def drop(number):
        # Some leave at once, some during the dial, some with a reset, and some after an answer.
        with (
            greet(up.port)
            if number % 4 == 0
            else socket.create_connection(("127.0.0.1", up.port)) as connection
        ):
            if number % 4 in (1, 2):
                connection.sendall(HTTP2_HELLO)
            if number % 4 == 2:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    def fifty_at_once():
        with ThreadPoolExecutor(50) as pool:
            connections = list(pool.map(greet, [up.port] * 50))
        busy = holdings(up)
        for connection in connections:
            connection.close()
        return busy

    def settled():
        before = holdings(up)
        time.sleep(3)
        return before == holdings(up) and before

    eventually(settled)  # `up` opens a connection of its own
    # The first round also fills the small pool of idle API connections.
    busy = fifty_at_once()
    at_rest = eventually(settled)
    assert busy[1] >= at_rest[1] + 50
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(drop, range(1000)))
    eventually(lambda: all(now <= before for now, before in zip(holdings(up), at_rest, strict=True)))


def test_a_gigabyte_arrives_intact_past_a_stalled_reader(up):
    ui_port = int(up.ui_url.rsplit(":", 1)[1])
    with socket.socket() as stalled, session(up.url) as spark:
        # It asks for 100 MB and reads none of it.
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.connect(("127.0.0.1", ui_port))
        stalled.sendall(b"GET /static/d3.min.js HTTP/1.1\r\nHost: localhost\r\n\r\n" * 400)

        received = 0
        for query in range(10):
            rows = f"range({query * 1600}, {(query + 1) * 1600}, 1, 8)"
            table = spark.sql(f"SELECT id, repeat(sha2(string(id), 256), 1000) AS text FROM {rows}").toArrow()
            for number, text in zip(table["id"].to_pylist(), table["text"].to_pylist(), strict=True):
                assert text == hashlib.sha256(str(number).encode()).hexdigest() * 1000
                received += len(text)
        assert received == 1_024_000_000
        check_memory(up)
        assert stalled.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 200"


def test_a_large_upload_arrives_intact(up):
    blob = os.urandom(20_000_000)
    with session(up.url) as spark:
        digest = spark.createDataFrame([(blob,)], "data binary").selectExpr("sha2(data, 256)").first()[0]
    assert digest == hashlib.sha256(blob).hexdigest()


@pytest.mark.disruptive
def test_a_session_outlives_a_cut_link_and_an_api_restart(up, cluster):
    with session(up.url) as spark, ThreadPoolExecutor(1) as pool:
        spark.range(100).createTempView("kept")

        def total():
            return spark.sql("SELECT sum(id) FROM kept").first()[0]

        assert total() == 4950
        idle = greet(up.port)
        cluster.control("link-down")
        try:
            during_the_cut = pool.submit(total)
            time.sleep(30)
            assert not during_the_cut.done()
        finally:
            cluster.control("link-up")
        assert during_the_cut.result(180) == 4950
        idle.close()

        with greet(up.port) as doomed:
            cluster.control("restart-api")
            with contextlib.suppress(ConnectionResetError):
                while doomed.recv(4096):  # it ends, rather than times out, because the tunnel closes it
                    pass
        assert total() == 4950
    assert up.process.poll() is None
