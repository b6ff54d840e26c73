"""All that the extension uses of Spark is there in each release. This needs its jars, and no cluster."""

import re
from pathlib import Path

import pytest

from support.cli import BINARY
from support.cluster import SCRIPT, exported
from support.programs import run
from versions.conftest import MATRIX


@pytest.mark.parametrize("spark", [spark for spark, _ in MATRIX])
def test_every_capability_works(spark):
    client = Path(exported(SCRIPT, SANDBOX_SPARK_VERSION=spark)["SANDBOX_PYTHON"]).parents[1]
    jars = next(client.glob("lib/*/site-packages/pyspark/jars"), None)
    if not jars:
        pytest.skip(f"`./dev test full` installs Spark {spark}")
    classes = f"{jars}/*:{BINARY.parent}/src/driver/extension.jar"
    report = run(
        "java", "--add-opens=java.base/java.util=ALL-UNNAMED", "-cp", classes, "sparkonk8s.Capabilities"
    )
    assert re.fullmatch(r"(\d+) of \1 capabilities work\n", report)
