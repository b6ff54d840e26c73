import subprocess
from types import SimpleNamespace

import pytest

from support.cli import ROOT


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    """What `./dev package` leaves."""
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([ROOT / "dev", "package", folder], check=True)
    (wheel,) = folder.glob("*.whl")
    (deb,) = folder.glob("spark-on-k8s_*.deb")
    (library_deb,) = folder.glob("libspark-on-k8s-dev_*.deb")
    return SimpleNamespace(wheel=wheel, deb=deb, library_deb=library_deb)
