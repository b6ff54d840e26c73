"""The manual's lines for dbt, Ibis and JDBC, run as they stand there."""

import re
from pathlib import Path

import pytest

from support.cli import ROOT
from support.notebook import write_files
from support.pythons import notebook_python

pytestmark = pytest.mark.slow


def from_manual(language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs/other-clients.md").read_text(), re.DOTALL)[1]


@pytest.fixture
def python(cluster):
    # Later releases of dbt fetch a program from GitHub when they are installed.
    return Path(
        notebook_python(
            cluster, packages=("dbt-spark", "dbt-core<1.12", "ibis-framework", "pyarrow-hotfix", "rich")
        )
    )


def test_dbt_builds_and_rebuilds_a_project(server, python, tmp_path):
    files = {
        "profiles.yml": from_manual("yaml"),
        "dbt_project.yml": "name: shop\nprofile: spark\nflags: {send_anonymous_usage_stats: false}",
        "seeds/orders.csv": "id,amount\n1,10\n2,32\n",
        "models/total.sql": "{{ config(materialized='table') }} "
        "select sum(amount) as total from {{ ref('orders') }}",
        "models/total.yml": "models: [{name: total, columns: [{name: total, data_tests: [not_null]}]}]",
    }
    write_files(tmp_path, files)
    for _ in range(2):
        server.cli(
            "connect run a --",
            python.with_name("dbt"),
            "build",
            "--project-dir",
            tmp_path,
            "--profiles-dir",
            tmp_path,
        )
    assert server.cli.json("connect sql a", "SELECT * FROM analytics.total")["rows"] == [["42"]]


def test_ibis(server, python, tmp_path):
    (tmp_path / "report.py").write_text(from_manual("python"))
    assert server.cli("connect run a --", python, tmp_path / "report.py").stdout.strip() == "4950"


def test_jdbc(server, cluster, tmp_path):
    (tmp_path / "Report.java").write_text(from_manual("java"))
    jars = next(Path(cluster.python).parents[1].glob("lib/*/site-packages/pyspark/jars"))
    flags = (
        from_manual("sh java")
        .split("-- java ")[1]
        .replace("$SPARK_HOME/jars", str(jars))
        .replace('"', "")
        .replace("\\\n", "")
        .split()
    )
    java = cluster.home / "java-21/bin/java"
    assert (
        server.cli("connect run a --", java, *flags[:-1], tmp_path / "Report.java").stdout.strip() == "4950"
    )
