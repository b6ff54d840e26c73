"""Where docs/clusters.md says that the two programs differ, they do."""

import pytest

from parity.case import CLUSTER, Case, listed
from parity.cases import AS_ROBOT, BY_NAME
from parity.configs import kubeconfig
from parity.trial import Trial

KUBECTL_ONLY = [
    Case(
        "a password in the server", error="not a valid URL", cluster={"server": "https://me:$PASSWORD@$API"}
    ),
    Case(
        "a proxy variable that is no URL",
        error="HTTPS_PROXY must be",
        env={"HTTPS_PROXY": "me:$PASSWORD@a b"},
    ),
]
OURS_ONLY = [
    Case(
        "tls-server-name with an HTTPS proxy", via="HTTPS", cluster=BY_NAME | {"proxy-url": "https://$HTTPS"}
    ),
    Case(
        "a wrong type in an unused entry",
        **listed(AS_ROBOT, kubeconfig(CLUSTER, {"token": []}, name="second")),
    ),
]


@pytest.mark.parametrize("case", KUBECTL_ONLY + OURS_ONLY, ids=lambda case: case.name)
def test_only_one_of_them_accepts_it(cluster, world, case, tmp_path):
    trial = Trial(world, case, tmp_path)
    assert case.error in trial.ours("connect server list", code=2 if case.error else 0).stderr
    assert (trial.kubectl("get pods").returncode == 0) == bool(case.error)
