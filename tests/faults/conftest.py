import functools

import pytest

from faults.trial import Trial
from support.cluster import Namespace
from support.proxy import Upstream


class Bench:
    """A namespace for many trials, with someone else's server of the same name and labels in it."""

    def __init__(self, cluster, namespace, folder):
        self.namespace, self.folder = namespace, folder
        self.user, self.admin = Upstream(cluster.user_kubeconfig), Upstream(cluster.admin_kubeconfig)
        # The toleration brings the executors' ConfigMap.
        self.options = [*cluster.unplaced, "--executor-toleration", "example.com/gpu"]
        self.steps = functools.cache(self._steps)
        with Trial(self) as self.bystander:
            self.bystanders_server = self.bystander.create().result.json["server"]

    def _steps(self, clean_run):
        """The requests of a run without faults, so that the matrix grows with the code."""
        with Trial(self) as trial:
            return clean_run(trial).steps

    def path(self, manifest):
        return f"/api/v1/namespaces/{self.namespace}/{manifest['kind'].lower()}s"

    def fetch(self, made):
        """That very object as it is now, or None."""
        found = self.admin.call("GET", f"{self.path(made)}/{made['metadata']['name']}")
        assert found["kind"] != "Status" or found["reason"] == "NotFound", found
        return found if found["metadata"].get("uid") == made["metadata"]["uid"] else None

    def expect_bystander_unharmed(self):
        self.bystander.expect_whole(self.bystanders_server)


@pytest.fixture(scope="session")
def bench(cluster, tmp_path_factory):
    with Namespace(cluster) as namespace:
        yield Bench(cluster, namespace, tmp_path_factory.mktemp("faults"))


@pytest.fixture
def trial(bench):
    with Trial(bench) as made:
        yield made
    made.expect_only_own_deletes()
    bench.expect_bystander_unharmed()


@pytest.fixture
def count(record_property):
    """Takes a test's number of cases, for the total in the summary."""

    def record(cases):
        assert cases > 0
        record_property("fault_cases", cases)

    return record


def pytest_terminal_summary(terminalreporter):
    reports = terminalreporter.stats.get("passed", [])
    if total := sum(dict(report.user_properties).get("fault_cases", 0) for report in reports):
        terminalreporter.write_line(f"fault matrix: {total} cases passed")
