"""Each fault at each request of `create`, and of its rollback."""

import json

import pytest

from faults.trial import FAULTS, attempt, each_fault, expect_failure, is_dry_run, sweep

PHASES = {
    "POST pods/ID-driver": "driver",
    "POST configmaps/ID-extension": "extension",
    "POST services/ID": "driver_service",
    "POST services/ID-connect": "connect_service",
}
# After these the binary can be sure that the server did nothing.
CERTAIN = ("403", "409", "429", "404-from-a-proxy")


def create(trial):
    return trial.create()


def driver_of(trial):
    drivers = [made["metadata"] for made in trial.made().values() if made["kind"] == "Pod"]
    return drivers[0] if drivers else None


def check_failed_create(trial, run, step, fault):
    document = expect_failure(run, fault, "connect_server_create")
    assert list(trial.cli.home.iterdir()) == [trial.proxy.kubeconfig], "no receipt, and no litter"
    posts = [exchange.body for exchange in trial.sent("POST")]
    assert len(posts) == len(set(posts)), "a create is never repeated"
    driver = driver_of(trial)
    app_id = trial.sent("POST")[0].json["metadata"]["labels"]["spark-app-id"]
    confirmed = step.label != "POST pods/ID-driver"
    rolls_back = confirmed and fault.code in (1, 5)

    if document:
        assert document["server"] is None
        assert document["phase"] == PHASES.get(step.label, "executor_template")
        if not confirmed and fault.name in CERTAIN:
            assert document["partial_run"] is None
        else:
            assert document["partial_run"]["app_id"] == app_id
            assert document["partial_run"]["driver_uid"] == (driver["uid"] if confirmed else None)
            assert app_id in run.result.stderr
        # After a timeout the rollback has little time, which a loaded machine can use up.
        allowed = ["requested", *["unknown"] * (fault.code == 5)] if rolls_back else ["not_attempted"]
        assert document["cleanup"]["status"] in allowed

    if not rolls_back:
        assert not trial.sent("DELETE")
        if driver:
            trial.delete_without_receipt(app_id)
    elif document["cleanup"]["status"] == "unknown":
        trial.cli("app delete --app-id", app_id, *trial.space, code=None)
    trial.expect_nothing_left()


@each_fault(usual=["403", "drop-after", "hang", "sigint-after", "sigkill-after"])
def test_create(bench, fault, count):
    def case(trial, step, timeout):
        run = attempt(trial.create, step, fault, timeout=timeout)
        if fault.code != 0:
            return check_failed_create(trial, run, step, fault)
        assert run.result.returncode == 0
        assert json.loads(trial.receipt.read_text())["server"] == run.result.json["server"]
        trial.expect_whole(run.result.json["server"])
        trial.cli("connect server delete", trial.receipt)

    steps = bench.steps(create)
    assert {*PHASES} < {step.label for step in steps}
    count(sweep(bench, steps, fault, case))


def refused_at_the_end(bench):
    return {bench.steps(create)[-1]: FAULTS["403"]}


def create_and_roll_back(trial):
    return trial.create(rules=refused_at_the_end(trial.bench))


@each_fault(usual=["403", "drop-after", "sigint-before"])
def test_rollback(bench, fault, count):
    def case(trial, step, timeout):
        run = attempt(trial.create, step, fault, refused_at_the_end(bench), timeout=timeout)
        # The error that is reported stays the first one.
        document = expect_failure(
            run, fault if fault.code in (130, -9) else FAULTS["403"], "connect_server_create"
        )
        app_id = driver_of(trial)["labels"]["spark-app-id"]
        if document:
            expected = "requested" if fault.code == 0 else "failed" if fault.name in CERTAIN else "unknown"
            assert document["cleanup"]["status"] == expected
            assert document["partial_run"]["driver_uid"] == driver_of(trial)["uid"]
            assert (f"app delete --app-id {app_id}" in run.result.stderr) == (expected != "requested")
            assert "HTTP 403" in run.result.stderr
        if not any(exchange.status == 200 for exchange in trial.sent("DELETE")):
            trial.delete_without_receipt(app_id)
        trial.expect_nothing_left()

    steps = [step for step in bench.steps(create_and_roll_back) if step not in bench.steps(create)]
    count(sweep(bench, steps, fault, case))


def test_a_create_that_a_proxy_repeats_is_named_and_not_adopted(trial):
    def repeat(exchange):
        trial.bench.user.call("POST", exchange.path, exchange.json)

    trial.proxy.script = repeat
    document = trial.cli.json("connect server create", *trial.space, *trial.bench.options, code=1)
    assert "already exists" in document["error"]["message"]
    assert document["partial_run"]["driver_uid"] is None
    assert not trial.sent("DELETE")
    trial.proxy.script = None
    trial.bench.namespace.kubectl("delete", "pod", document["partial_run"]["driver_pod"])


def test_a_success_that_names_no_object_confirms_nothing(trial):
    trial.proxy.script = lambda exchange: exchange.reply(200, {"kind": "Status", "status": "Success"})
    document = trial.cli.json("connect server create", *trial.space, *trial.bench.options, code=1)
    assert (document["partial_run"]["driver_uid"], document["cleanup"]["status"]) == (None, "not_attempted")
    assert len([each for each in trial.proxy.exchanges if not is_dry_run(each)]) == 1


def test_a_rollback_spares_a_driver_that_was_replaced_meanwhile(trial):
    bench, replacement = trial.bench, []

    def replace_the_driver(exchange):
        if exchange.method == "POST" and exchange.json["kind"] != "Pod" and not is_dry_run(exchange):
            manifest = trial.sent("POST")[0].json
            bench.namespace.kubectl("delete", "pod", manifest["metadata"]["name"])
            replacement.append(bench.admin.call("POST", bench.path(manifest), manifest))
            exchange.refuse(500)

    trial.proxy.script = replace_the_driver
    trial.cli("connect server create --timeout 200", *trial.space, *bench.options, code=1)
    assert [exchange.status for exchange in trial.sent("DELETE")] == [409]
    assert bench.fetch(replacement[0])


def test_credentials_that_vanish_midway_do_not_lose_the_driver(trial):
    token = trial.cli.home / "token"
    token.write_text("first")
    config = json.loads(trial.proxy.kubeconfig.read_text())
    config["users"][0]["user"] = {"tokenFile": str(token)}
    trial.proxy.kubeconfig.write_text(json.dumps(config))

    def revoke(exchange):
        del exchange.headers["Authorization"]
        if trial.made():
            token.unlink(missing_ok=True)
            exchange.refuse(401)

    trial.proxy.script = revoke
    document = trial.cli.json(
        "connect server create --timeout 200", *trial.space, *trial.bench.options, code=1
    )
    assert document["partial_run"]["driver_uid"] == driver_of(trial)["uid"]
    assert document["cleanup"]["status"] == "failed"


@pytest.mark.parametrize("status", [403, 500])
def test_a_configmap_that_cannot_be_made_moves_the_extension_into_the_pod(trial, status):
    trial.proxy.script = lambda exchange: is_dry_run(exchange) and exchange.refuse(status)
    trial.cli(
        "connect server create --receipt-file r.json", *trial.space, *trial.bench.namespace.cluster.unplaced
    )
    pod, *others = trial.made().values()
    assert [each["kind"] for each in others] == ["Service", "Service"]
    assert "configMap" not in json.dumps(pod["spec"]["volumes"][:2])
    trial.cli("connect server delete r.json")
