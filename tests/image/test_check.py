"""`image check` on an image that `image init` did not make."""

import sys
from importlib.metadata import version

import pytest


def test_an_image_without_pins_is_checked_for_what_pyspark_needs(shared, cluster):
    document = shared.cli.json("image check", *shared.target, "--python", sys.executable)
    rows = {row["item"]: row for row in document["checks"]}
    assert list(rows) == ["Spark", "Java", "Python", "numpy", "pandas", "pyarrow", "GPUs"]
    assert (document["image"], document["pins_source"]) == (cluster.image, None)
    assert rows["pandas"]["local"] == version("pandas")
    assert rows["GPUs"]["executor"] == "0"


@pytest.mark.slow
def test_the_most_pins_with_long_markers_reach_the_executor(shared, tmp_path):
    marker = " and ".join(['python_version < "3"'] * 5)
    pins = "".join(f"old{number}==1 ; {marker}\n" for number in range(1998))
    (tmp_path / "pins.txt").write_text(pins + "six==0.1\nprotobuf==0.1\n")
    rows = shared.cli.json("image check", *shared.target, "-r", tmp_path / "pins.txt", code=1)["checks"]
    assert sum(row["result"] == "skipped" for row in rows) == 1998
    assert [row["item"] for row in rows if row["code"] == "wrong_version"] == ["six", "protobuf"]
