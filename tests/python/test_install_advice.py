"""The command that a session without a usable PySpark prints, followed in a virtual environment."""

import re
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from support.programs import run

SITE = Path(sysconfig.get_path("purelib"))
# The session goes on to the executable, which finds no cluster, once PySpark is in order.
TRY = """
import spark_on_k8s
try:
    spark_on_k8s.session("analysis", image="spark")
except (spark_on_k8s.ConnectError, ValueError) as error:
    print(error)"""


def modules(package):
    files = (file for file in (SITE / package).rglob("*") if file.suffix in (".py", ".json"))
    return {str(file.relative_to(SITE)): file.read_bytes() for file in files if "tests" not in file.parts}


def write_wheel(folder, name, version, files, *fields):
    stem = f"{name.replace('-', '_')}-{version}"
    about = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", *fields]
    files = files | {
        f"{stem}.dist-info/METADATA": "\n".join(about),
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
    }
    record = f"{stem}.dist-info/RECORD"
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        for path, content in files.items():
            wheel.writestr(path, content)
        wheel.writestr(record, "".join(f"{path},,\n" for path in [*files, record]))


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """Both distributions of PySpark, without Java's part, and one package that Connect needs."""
    folder, pyspark = tmp_path_factory.mktemp("wheels"), modules("pyspark")
    extra = ["Provides-Extra: connect", 'Requires-Dist: grpcio-status; extra == "connect"']
    write_wheel(folder, "grpcio-status", "1.0", modules("grpc_status"))
    write_wheel(folder, "pyspark-client", "4.3.0", pyspark, "Requires-Dist: grpcio-status")
    write_wheel(folder, "pyspark", "4.3.0", pyspark, *extra)
    write_wheel(folder, "pyspark", "3.5.0", {"pyspark/__init__.py": "__version__ = '3.5.0'"}, *extra)
    return folder


def make_environment(folder, left_out):
    """It sees this Python's packages, but for those that `left_out` matches."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    (site,) = folder.glob("lib/*/site-packages")
    (folder / "others").mkdir()
    for package in SITE.iterdir():
        if not re.match(left_out, package.name):
            (folder / "others" / package.name).symlink_to(package)
    (site / "others.pth").write_text(str(folder / "others"))
    return folder / "bin/python"


def follow_advice(python):
    failure = run(python, "-c", TRY)
    assert "a session needs PySpark 4" in failure
    subprocess.run(failure.split("install it: ")[1], shell=True, check=True)
    return run(python, "-c", TRY)


@pytest.fixture(autouse=True)
def _only_these_wheels(_own_environment, wheels, monkeypatch):
    for installer in ("PIP", "UV"):
        monkeypatch.setenv(f"{installer}_FIND_LINKS", str(wheels))
    for name, value in {"PIP_NO_INDEX": "1", "PIP_COMPILE": "0", "UV_OFFLINE": "1"}.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize(
    "earlier",
    [
        pytest.param([], id="nothing"),
        pytest.param(["install pyspark-client", "install pyspark", "uninstall -y pyspark"], id="no files"),
        pytest.param(
            ["install pyspark", "install pyspark-client", "uninstall -y pyspark-client grpcio-status"],
            id="full, no files, no extras",
        ),
        pytest.param(["install pyspark"], id="no extras"),
        pytest.param(["install pyspark==3.5.0"], id="PySpark 3"),
    ],
)
def test_the_advice_gives_a_working_pyspark(earlier, tmp_path):
    python = make_environment(tmp_path / "my env", "pyspark|grpc(io)?_status")
    for command in earlier:
        run(python, "-m", "pip", *command.split())
    assert follow_advice(python).startswith("no cluster is configured")


def test_the_advice_works_without_pip(tmp_path):
    python = make_environment(tmp_path / "env", "pyspark|grpc(io)?_status|pip")
    python.with_name("uv").symlink_to(Path(sys.executable).with_name("uv"))
    assert follow_advice(python).startswith("no cluster is configured")
