"""The SPARK_ON_K8S_* variables, which kubectl does not have."""

import json

import pytest

from parity.configs import kubeconfig
from support.cli import Cli


@pytest.fixture
def choosing(scripted, tmp_path):
    """Three files with three contexts each; the namespace, FILE-CONTEXT, tells which was chosen."""
    for file in ("usual", "variable", "flag"):
        config = kubeconfig(scripted.cluster, {}, name="current")
        config["contexts"] = [
            {"name": name, "context": {"cluster": "current", "namespace": f"{file}-{name}"}}
            for name in ("current", "variable", "flag")
        ]
        (tmp_path / file).write_text(json.dumps(config))
    return Cli(tmp_path, "usual")


def variables(**values):
    return {f"SPARK_ON_K8S_{name}": value for name, value in values.items()}


BOTH = variables(CONFIG_FILE="variable", CONTEXT="variable")


@pytest.mark.parametrize(
    ("env", "flags", "chosen"),
    [
        (variables(CONFIG_FILE="variable"), "", "variable-current"),
        (variables(CONTEXT="variable"), "", "usual-variable"),
        (BOTH, "", "variable-variable"),
        (BOTH, "--kubeconfig flag", "flag-variable"),
        (BOTH, "--context flag", "variable-flag"),
        (variables(CONFIG_FILE="", CONTEXT="", IN_CLUSTER="", CLIENT_CONFIG=""), "", "usual-current"),
        (variables(IN_CLUSTER="False"), "", "usual-current"),
        (variables(IN_CLUSTER="true"), "--kubeconfig flag", "flag-current"),
        (variables(IN_CLUSTER="true"), "--context flag", "usual-flag"),
        (variables(NAMESPACE="ignored"), "", "usual-current"),
    ],
)
def test_flags_beat_variables_which_beat_kubectls_rules(choosing, scripted, env, flags, chosen):
    assert choosing.json(f"connect server list {flags}", env=env)["namespace"] == chosen
    assert scripted.exchanges[0].path.startswith(f"/api/v1/namespaces/{chosen}/pods?")


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        (variables(CLIENT_CONFIG="{}"), "SPARK_ON_K8S_CLIENT_CONFIG"),
        (variables(IN_CLUSTER="true"), "no pod"),
        (variables(IN_CLUSTER="perhaps"), "must be true or false"),
        (variables(CONFIG_FILE="absent"), "cannot read the kubeconfig absent"),
        (variables(CONTEXT="absent"), 'no context "absent"'),
    ],
)
def test_a_choice_that_cannot_be_followed_never_falls_back(choosing, scripted, env, cause):
    assert cause in choosing("connect server list", env=env, code=2).stderr
    assert not scripted.exchanges
