"""A full disk or a damaged file under the state folder never costs a server, nor blocks the way out."""

import json
import subprocess

import pytest


@pytest.fixture
def named(cli, cluster, namespace):
    """A named server that no node takes. Gives a function that runs a command on it."""

    def run(words, *arguments, **options):
        return cli(words, "a", "-n", namespace, *arguments, **options)

    run.up = lambda *more, **options: run("connect up --timeout 2", *more, **{"code": 5, **options})
    run.make = lambda: run.up(*cluster.unplaced)
    run.file = lambda name: next(cli.home.rglob(name))
    return run


def drivers(namespace):
    return [
        pod["metadata"]["uid"]
        for pod in namespace.get("pods")["items"]
        if "deletionTimestamp" not in pod["metadata"]
    ]


def test_replace_on_a_full_disk_keeps_the_old_server(cli, named, namespace):
    state = cli.home / ".local"
    state.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64k", "disk", state], check=True)
    try:
        named.make()
        before = drivers(namespace)
        subprocess.run(["dd", "if=/dev/zero", f"of={state}/filler"], capture_output=True)
        assert "No space left" in named.up("--replace", code=1).stderr
        assert drivers(namespace) == before
        named("connect down")
        assert namespace.remains() == []
    finally:
        subprocess.run(["umount", state], check=True)


@pytest.mark.parametrize("content", ["", "{", '{"schema_version": 1}', "\0\0\0"])
def test_up_mends_a_damaged_receipt_and_down_needs_none(named, namespace, content):
    named.make()
    whole = named.file("receipt.json").read_text()
    named.file("receipt.json").write_text(content)
    assert "`connect up a` mends that" in named("connect server status", code=1).stderr
    named.up()
    assert named.file("receipt.json").read_text() == whole
    named.file("receipt.json").write_text(content)
    named("connect down")
    assert namespace.remains() == []


def test_an_unknown_stored_option_stops_only_what_needs_the_options(named, namespace):
    named.make()
    record = json.loads(named.file("server.json").read_text())
    record["options"]["colour"] = "red"
    named.file("server.json").write_text(json.dumps(record))
    named("connect server status")
    named.up()
    refusal = named.up("--replace", code=1).stderr
    assert "colour is no server option" in refusal and "`connect down a`" in refusal
    named("connect down")
    assert namespace.remains() == []


@pytest.mark.parametrize(("way", "left"), [("--force", 0), ("--detach", 1)])
def test_a_damaged_record_names_both_ways_on(named, namespace, way, left):
    named.make()
    named.file("server.json").write_bytes(b"\xff")
    assert f"`connect down a {way}`" in named("connect down", code=1).stderr
    named("connect down", way)
    assert len(drivers(namespace)) == left
    named.make()


def test_a_corrupt_claim_costs_only_its_port(cli, named, namespace):
    named.make()
    for claim in cli.home.rglob("ports/[0-9]*"):
        claim.write_bytes(b"\xff\0")
    named.up()
    named("connect down")
    assert namespace.remains() == []
