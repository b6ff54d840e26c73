"""Each fault at each request that `up` makes of a running server: the checks, the watches and the tunnel."""

import dataclasses
import functools
from types import SimpleNamespace

import pytest

from faults.trial import FAULTS, Trial, attempt, each_fault, expect_failure, label_of, patiently
from support.cli import eventually
from support.proxy import Upstream

BACKGROUND = {"WATCH driver", "WATCH executors", "LIST events", "TAIL log"}


def hold_the_tunnel(run):
    """Without this, whether the watches start before the server has answered would be a race."""

    def script(exchange):
        if label_of(exchange).startswith("OPEN"):
            eventually(lambda: run.struck or {step.label for step in run.steps} >= BACKGROUND, 200, 0.02)
        run(exchange)

    return script


@pytest.fixture(scope="module")
def attached(cluster, shared, tmp_path_factory):
    place = SimpleNamespace(
        namespace=shared.namespace,
        user=Upstream(cluster.user_kubeconfig),
        folder=tmp_path_factory.mktemp("up"),
    )
    with Trial(place) as trial:
        assert trial.run("connect up ready --attach", shared.app_id).result.json["url"]
        trial.up = functools.partial(trial.run, "connect up ready", script=hold_the_tunnel)
        trial.steps = trial.up().steps
        yield trial


def is_tunnel(step):
    checks_uid = step.label == "GET pods/ID-driver" and step.after.startswith("OPEN") and step.repeat == 0
    return step.method == "OPEN" or checks_uid


@each_fault(usual=["500"], among=[name for name, fault in FAULTS.items() if not fault.acted])
def test_up_on_a_running_server(attached, shared, fault, count):
    def case(step, timeout):
        # A tunnel that fails is opened again, so its fault must pass for the server to be reached.
        passing = dataclasses.replace(fault, once=True) if is_tunnel(step) else fault
        run = attempt(attached.up, step, passing, timeout=timeout)
        essential = step.method == "GET" and not is_tunnel(step)
        if fault.code == 1 and not essential:
            ready = True
        elif fault.code == 5 and not essential:
            ready = run.result.returncode != 5  # whichever ends first: the request's own limit or --timeout
        else:
            ready = fault.code == 0
        if ready:
            assert run.result.json["url"] and run.result.json["error"] is None, run.result.stderr
            assert run.result.json["server"] == shared.server
        elif document := expect_failure(run, fault, "connect_up"):
            assert document["url"] is None
            assert document["server"] == shared.server

    steps = attached.steps
    assert sum(map(is_tunnel, steps)) == 2
    for step in steps:
        patiently(functools.partial(case, step), step, fault)
    assert {exchange.method for exchange in attached.proxy.exchanges} == {"GET"}
    count(len(steps))


def test_no_byte_reaches_a_pod_with_another_uid(attached, shared):
    """The cluster cannot swap a running pod within one request, so the proxy changes its UID."""

    def swap(run):
        def script(exchange):
            run(exchange)
            if label_of(exchange) == "GET pods/ID-driver" and any(s.method == "OPEN" for s in run.steps):
                exchange.forward()
                exchange.answer = exchange.answer.replace(
                    shared.server["run"]["driver_uid"].encode(), b"other"
                )

        return script

    for timeout in (3, 15, 60):  # a loaded machine may not get as far as the tunnel in the shortest
        result = attached.up(script=swap, timeout=timeout).result
        assert result.returncode == 5 and result.json["url"] is None
        if "has been replaced" in result.stderr:
            break
    assert "has been replaced" in result.stderr
