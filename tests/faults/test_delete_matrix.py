"""Each fault at each request of `delete --wait`, which begins with those of `delete`."""

import functools
import json

from faults.trial import attempt, each_fault, expect_failure, sweep

REFUSALS = ("403", "409", "429", "404-from-a-proxy")


def delete(trial, **options):
    return trial.run("connect server delete --wait", trial.receipt, **options)


def create_and_delete(trial):
    trial.create()
    return delete(trial)


def check_failed_delete(trial, run, step, fault, server):
    document = expect_failure(run, fault, "connect_server_delete")
    verifying = step.method == "GET" and not step.after
    if verifying:
        assert not trial.sent("DELETE"), "nothing is deleted before every identity is verified"
        trial.expect_whole(server)
    if not document:
        return
    assert document["server"] == server
    deletion = document["deletion"]
    if verifying:
        assert deletion is None
        return
    accepted = {x.json["preconditions"]["uid"] for x in trial.sent("DELETE") if x.status == 200}
    assert {item["uid"] for item in deletion["requested"]} <= accepted
    assert deletion["message"] in run.result.stderr
    if step.label == "DELETE pods/ID-driver":
        assert deletion["status"] == ("failed" if fault.name in REFUSALS else "unknown")
    else:
        assert deletion["status"] == "deletion_requested"
        assert deletion["requested"][0]["uid"] == server["run"]["driver_uid"]


@each_fault(usual=["403", "drop-after"])
def test_delete(bench, fault, count):
    def case(trial, step, timeout):
        server = trial.create().result.json["server"]
        run = attempt(functools.partial(delete, trial), step, fault, timeout=timeout)
        # Waiting does without the rights that the lifecycle does not need.
        optional = fault.name == "403" and (step.method == "LIST" or "configmaps" in step.label)
        if fault.code == 0 or optional:
            assert run.result.returncode == 0, run.result.stderr
            assert run.result.json["deletion"]["status"] == "deletion_requested"
        else:
            check_failed_delete(trial, run, step, fault, server)
        assert json.loads(trial.receipt.read_text())["server"] == server
        assert delete(trial).result.returncode == 0
        assert not trial.existing()

    count(sweep(bench, bench.steps(create_and_delete), fault, case))


def test_a_driver_replaced_between_the_check_and_the_delete_is_spared(trial):
    trial.create()
    bench, replacement = trial.bench, []

    def replace_the_driver(exchange):
        if exchange.method == "DELETE" and not replacement:
            manifest = trial.sent("POST")[0].json
            bench.namespace.kubectl("delete", "pod", manifest["metadata"]["name"])
            replacement.append(bench.admin.call("POST", bench.path(manifest), manifest))

    trial.proxy.script = replace_the_driver
    document = trial.cli.json("connect server delete --timeout 200", trial.receipt, code=1)
    assert document["error"]["reason"] == "ownership"
    assert (document["deletion"]["status"], document["deletion"]["requested"]) == ("failed", [])
    assert len(trial.sent("DELETE")) == 1
    assert bench.fetch(replacement[0])
