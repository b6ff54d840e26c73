"""Requests and events as lines of JSON, and what a call makes of any stream of them."""

import datetime
import json
import random
import sys
from pathlib import Path
from unittest import mock

import pytest

from spark_on_k8s import ConnectServerError, PodResources, SparkOnK8SWarning
from spark_on_k8s._bridge.requests import ask, hold
from spark_on_k8s._bridge.wire import Secret, events_in, request_line
from spark_on_k8s._notebook.progress import Progress
from support.cli import eventually


def any_value(chance, depth=3):
    text = "".join(chance.choices('a\n\r"\\\0é\u2028😀{}', k=chance.randrange(8)))
    kinds = [lambda: text, lambda: chance.randrange(-(2**62), 2**62), chance.random, lambda: None]
    if depth:
        kinds.append(lambda: [any_value(chance, depth - 1) for _ in range(chance.randrange(4))])
        kinds.append(
            lambda: {text + str(n): any_value(chance, depth - 1) for n in range(chance.randrange(4))}
        )
    return chance.choice(kinds)()


@pytest.mark.parametrize("seed", range(5))
def test_any_request_is_one_line_that_reads_back(seed):
    chance = random.Random(seed)
    for _ in range(200):
        value = any_value(chance)
        lines = request_line("up", {"value": value}).encode().splitlines(keepends=True)
        assert list(events_in(lines)) == [{"value": value, "operation": "up"}]


def test_pythons_own_values_become_plain():
    given = [Path("/a"), datetime.timedelta(minutes=2), {"b", "a"}, range(2), PodResources(cpu=2)]
    assert json.loads(request_line("up", {"all": given}))["all"] == [
        "/a",
        120,
        ["a", "b"],
        [0, 1],
        {"cpu": 2},
    ]


@pytest.mark.parametrize("value", [b"bytes", object(), float("nan")])
def test_other_values_are_refused(value):
    with pytest.raises(ValueError, match=r"no value for an option|Out of range"):
        request_line("up", {"value": value})


def test_no_repr_shows_a_request_or_a_secret():
    (event,) = events_in([b'{"token": {"$secret": "sesame"}}'])
    assert event["token"] == "sesame" and isinstance(event["token"], Secret)
    assert "sesame" not in repr([event, request_line("up", {"token": "sesame"})])


def test_a_line_that_is_cut_anywhere_costs_only_itself():
    line = '{"message": "é😀"}'.encode()
    for end in range(len(line)):
        assert list(events_in([line[:end], line])) == [{"message": "é😀"}]


@pytest.fixture
def executable(tmp_path, monkeypatch):
    """Puts a program in its place that reads a request, then writes these events a few bytes at a time."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def write(*events):
        output = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in events).encode()
        source = (
            f"import os\ninput()\nfor at in range(0, {len(output)}, 7): os.write(1, {output}[at : at + 7])"
        )
        (tmp_path / "spark-on-k8s").write_text(f"#!{sys.executable}\n{source}\n")
        (tmp_path / "spark-on-k8s").chmod(0o755)

    return write


def test_events_reach_the_display_in_order_before_the_result(executable):
    executable(
        {"event": "stage", "message": "é"},
        {"event": "finding", "message": "b"},
        {"event": "note", "message": "c"},
        {"event": "result", "n": 1},
    )
    display = mock.Mock(Progress)
    assert ask("up", {"large": "x" * 1_000_000}, display)["n"] == 1
    shown = [each for each in display.mock_calls if each != mock.call.tick()]
    assert shown == [mock.call.stage("é"), mock.call.note("b"), mock.call.note("c"), mock.call.finish()]


def test_mismatches_are_one_warning_and_each_warning_blames_the_caller(executable):
    codes = ["version_skew", "other", "python_skew"]
    executable(*({"event": "warning", "code": code, "message": code} for code in codes), {"event": "result"})
    with pytest.warns(SparkOnK8SWarning) as caught:
        ask("up", {})
    assert [str(each.message) for each in caught] == ["other", "version_skew\npython_skew"]
    assert {each.filename for each in caught} == {__file__}


def test_silence_is_an_error(executable):
    executable({"event": "stage", "message": "a"})
    with pytest.raises(ConnectServerError, match="ended with code 0 before it answered"):
        ask("up", {})


@pytest.mark.parametrize(
    ("last", "end"), [("ended", "stopped: idle"), ("note", "lost its tunnel")], ids=["said", "unsaid"]
)
def test_a_tunnel_knows_its_end_and_then_lets_no_one_in(executable, last, end):
    executable({"event": "result"}, {"event": last, "message": "stopped: idle"})
    tunnel, _ = hold("up", {}, Progress())
    assert eventually(tunnel.end) == end
    assert tunnel.admit("split", {}) is None
    tunnel.close()
    assert tunnel.end() == end
