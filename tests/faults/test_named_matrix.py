"""Faults in `up` and `down`. Whatever happened, the next `up` or `down` must find what was made."""

import functools
import json

import pytest

from faults.trial import FAULTS, NAME, Step, attempt, each_fault, expect_failure, is_dry_run, sweep
from support.cli import eventually

KILLS = ["sigkill-before", "sigkill-after"]
DRIVER = Step("POST pods/ID-driver", "", 0)


def recover_with_down(trial):
    result = trial.down().result
    assert result.returncode == 0, result.stderr
    assert not trial.existing()
    assert not list(trial.cli.home.rglob("server.json"))


def recover_with_up(trial):
    run = trial.up()
    assert run.reached_wait, run.result.stderr
    (receipt,) = trial.cli.home.rglob("receipt.json")
    assert json.loads(receipt.read_text())["server"] == run.result.json["server"]
    trial.expect_whole(run.result.json["server"])
    recover_with_down(trial)


def new_up(trial, **options):
    return trial.up(**options)


def resumed_up(trial, **options):
    trial.up(rules={DRIVER: FAULTS["sigkill-after"]})
    return trial.up(**options)


def replacing_up(trial, **options):
    trial.up()
    return trial.up("--replace", **options)


def down(trial, **options):
    trial.up()
    return trial.down(**options)


@each_fault(usual=["drop-after"])
def test_up(bench, fault, count):
    def case(trial, step, timeout):
        run = attempt(trial.up, step, fault, timeout=timeout)
        if fault.code == 0:
            assert run.reached_wait
        elif (document := expect_failure(run, fault, "connect_up")) and trial.made():
            named = document["server"]["run"] if document["server"] else document["partial_run"]
            assert named["driver_pod"] == trial.sent("POST")[0].json["metadata"]["name"]
            assert document["url"] is None
        recover_with_up(trial)

    count(sweep(bench, bench.steps(new_up), fault, case))


@each_fault(usual=["sigkill-after"], among=[*KILLS, "500", "drop-after"])
def test_down_after_a_broken_up(bench, fault, count):
    def case(trial, step, _):
        expect_failure(attempt(trial.up, step, fault), fault, "connect_up")
        recover_with_down(trial)

    count(sweep(bench, bench.steps(new_up), fault, case))


@pytest.mark.parametrize("command", [resumed_up, replacing_up, down])
@each_fault(usual=[], among=KILLS)
def test_a_kill_at_any_point(bench, command, fault, count):
    def case(trial, step, _):
        assert attempt(functools.partial(command, trial), step, fault).result.returncode == -9
        (recover_with_down if command is down else recover_with_up)(trial)

    count(sweep(bench, bench.steps(command), fault, case))


@pytest.mark.parametrize("recover", [recover_with_up, recover_with_down])
def test_what_a_rolled_back_driver_owned_is_waited_for(trial, recover):
    """A finalizer stands for a garbage collector that is behind."""
    last = [step for step in trial.bench.steps(new_up) if step.method == "POST"][-1]
    held = []

    def hold_a_service(run):
        def script(exchange):
            if exchange.method == "POST" and exchange.json["kind"] == "Service" and not held:
                manifest = exchange.json
                manifest["metadata"]["finalizers"] = ["example.com/slow"]
                exchange.body = json.dumps(manifest).encode()
                held.append(manifest["metadata"]["name"])
            run(exchange)

        return script

    result = trial.up(rules={last: FAULTS["500"]}, script=hold_a_service).result
    assert result.json["cleanup"]["status"] == "requested"
    eventually(lambda: list(trial.existing()) == held)
    words = f"connect {'up' if recover is recover_with_up else 'down'} {NAME}"
    assert f"remove Service {held[0]}" in trial.cli(words, *trial.space, "--timeout", 5, code=5).stderr
    trial.bench.namespace.kubectl("patch", "service", held[0], "-p", '{"metadata": {"finalizers": null}}')
    recover(trial)


def test_a_request_that_arrives_after_its_sender_was_killed_is_found(trial):
    trial.up(rules={DRIVER: FAULTS["sigkill-before"]})
    (late,) = trial.sent("POST")

    def let_it_overtake(run):
        def script(exchange):
            if exchange.method == "POST" and not is_dry_run(exchange):
                late.forward()
            run(exchange)

        return script

    assert trial.up(script=let_it_overtake).result.json["partial_run"]
    assert late.status == 201
    recover_with_up(trial)


def test_two_ups_at_once_make_one_server(trial):
    start = functools.partial(trial.cli.start, f"connect up {NAME}", *trial.space, *trial.bench.options)
    with start() as first, start() as second:
        first.expect("waiting for a node")
        second.expect("waiting for a node")
    assert len(trial.made()) == 5
    recover_with_down(trial)
