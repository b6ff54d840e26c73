"""`connect sql` through a connection that breaks: no row is lost or repeated, and no statement runs twice."""

import subprocess
import time

import pytest

from support.cli import Cli, eventually
from support.proxy import Proxy, Upstream


@pytest.fixture
def flaky(cluster, shared, tmp_path):
    """The binary behind a proxy, with `disconnect(seconds)` to cut it off."""
    until = [0.0]

    def script(exchange):
        exchange.drop() if time.monotonic() < until[0] else exchange.relay()

    with Proxy(Upstream(cluster.user_kubeconfig), tmp_path, script) as proxy:
        cli = Cli(tmp_path, proxy.kubeconfig)

        def disconnect(seconds):
            until[0] = time.monotonic() + seconds
            proxy.cut()

        cli.disconnect = disconnect
        yield cli


def on_executor(shared, command):
    (executor,) = shared.namespace.executors(shared.app_id)
    return shared.namespace.kubectl(
        "exec", executor["metadata"]["name"], "--", "sh", "-c", command, check=False
    )


def slow_statement(name):
    """A command that leaves a line on the executor each time that it runs."""
    script = f"echo ran >>/tmp/{name}; sleep 6; cat"
    return f"CACHE TABLE c AS SELECT TRANSFORM(id) USING '{script}' AS (x) FROM range(0, 1, 1, 1)"


def test_a_statement_outlasts_a_disconnect_and_runs_once(flaky, shared):
    with flaky.start("connect sql", shared.receipt, slow_statement("once")) as sql:
        eventually(lambda: on_executor(shared, "cat /tmp/once"))
        flaky.disconnect(2)
        assert (sql.wait(), sql.stdout) == (0, "OK\n"), sql.stderr
    assert on_executor(shared, "cat /tmp/once") == "ran\n"


def test_rows_arrive_once_each_across_disconnects(flaky, shared):
    query = "SELECT id, repeat('x', 40) AS padding FROM range(0, 2000000, 1, 8)"
    command = flaky.command("connect sql --format csv", shared.receipt, query)
    with subprocess.Popen(command, env=flaky.env, stdout=subprocess.PIPE) as sql:
        next(sql.stdout)
        for number in range(2_000_000):
            assert next(sql.stdout).startswith(b"%d," % number)
            if number % 500_000 == 1000:
                flaky.disconnect(1)
        assert (sql.stdout.read(), sql.wait()) == (b"", 0)


def test_giving_up_says_that_the_outcome_is_unknown(flaky, shared):
    with flaky.start(
        "connect sql --timeout 8 --output json", shared.receipt, slow_statement("unknown")
    ) as sql:
        eventually(lambda: on_executor(shared, "cat /tmp/unknown"))
        flaky.disconnect(600)
        assert (sql.wait(), sql.document()["outcome"]) == (1, "unknown")
    assert "The outcome is unknown" in sql.stderr
