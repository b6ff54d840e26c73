"""Setups that only one of the two programs accepts, as docs/clusters.md lists them."""

import pytest

from parity.case import CLUSTER, Case, listed
from parity.cases import ALICE, AS_ROBOT, BY_NAME
from parity.configs import kubeconfig
from parity.trial import Trial

UNUSED = kubeconfig(CLUSTER, {"token": []}, name="second")
DIFFERENCES = [
    Case(
        "a password in the server",
        error="not a valid URL",
        user=ALICE,
        cluster={"server": "https://me:$PASSWORD@$API"},
    ),
    Case(
        "tls-server-name with an HTTPS proxy", via="HTTPS", cluster=BY_NAME | {"proxy-url": "https://$HTTPS"}
    ),
    Case("a wrong type in an unused entry", **listed(AS_ROBOT, UNUSED)),
]


@pytest.mark.parametrize("case", DIFFERENCES, ids=lambda case: case.name)
def test_only_one_of_them_accepts_it(cluster, world, case, tmp_path):
    trial = Trial(world, case, tmp_path)
    assert case.error in trial.ours("connect server list", code=2 if case.error else 0).stderr
    theirs = world.kubectl("get", "pods", env=trial.env, cwd=tmp_path)
    assert (theirs.returncode == 0) == bool(case.error), theirs.stderr


def test_a_broken_proxy_variable_is_an_error_that_hides_its_password(cluster, world, tmp_path):
    trial = Trial(world, Case("", env={"HTTPS_PROXY": "http://me:$PASSWORD@$HTTP x"}), tmp_path)
    assert "HTTPS_PROXY must be" in trial.ours("connect server list", code=2).stderr
