from pathlib import Path

import pytest

from support.cli import ROOT
from support.cluster import Namespace
from support.pythons import notebook_python
from support.tutorial import follow_tutorial


@pytest.mark.slow
def test_the_tutorial_runs_as_it_is_written(cluster, tmp_path):
    with Namespace(cluster, prepared=False) as namespace:
        follow_tutorial(
            Path(notebook_python(cluster)), cluster, namespace, tmp_path, PYTHONPATH=str(ROOT / "python")
        )
