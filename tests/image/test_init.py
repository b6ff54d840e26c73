import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.images import make_wheel
from support.mirrors import Mirrors
from support.notebook import write_files
from support.programs import run
from support.pythons import NETWORK, UV

IMAGE = "apache/spark:4.1.2-scala2.13-java21-python3-ubuntu"
SYSCONFIG = "# system configuration generated and used by the sysconfig module\nbuild_time_vars = {}\n"


def tree(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def init(offline):
    offline.env |= NETWORK | {
        "PATH": str(Path(sys.executable).parent),
        "UV_CACHE_DIR": str(offline.home.parent / "uv"),
        "XDG_CACHE_HOME": str(offline.home.parent / "cache"),
    }

    def run(*options, pins=None, folder="ml-image", image=IMAGE, code=0):
        if pins is not None:
            (offline.home / "pins.txt").write_text(pins)
            options = (*options, "--requirements", "pins.txt")
        before = tree(offline.home)
        result = offline("image init", folder, "--spark-image", image, *options, code=code)
        assert code == 0 or tree(offline.home) == before
        return result

    return run


def test_the_default_context(init, tmp_path):
    result = init()
    files = tree(tmp_path / "ml-image")
    assert set(files) == {"Dockerfile", "requirements-ml.txt"}
    assert b"scikit-learn==1.7.2\n" in files["requirements-ml.txt"]
    assert files["Dockerfile"].startswith(f"ARG SPARK_IMAGE={IMAGE}\n".encode())
    assert files["Dockerfile"].endswith(b"\nUSER spark\n")
    assert b"grpcio-status==" in files["requirements-ml.txt"]
    assert result.stderr == ""


def test_printed_commands_keep_a_folders_name_as_text(init):
    folder = "my $(image) 'one'"
    steps = init("--tag", "example.com/ml:2", "-o", "json", folder=folder).json["next_steps"]
    commands = [shlex.split(step["command"]) for step in steps]
    assert commands[0][-3:] == ["--tag", "example.com/ml:2", folder]
    assert commands[1] == ["docker", "push", "example.com/ml:2"]


@pytest.mark.parametrize("existing", ["Dockerfile", "requirements-ml.txt", "fast-start/train.py"])
def test_nothing_is_replaced_and_nothing_is_half_written(init, tmp_path, existing):
    (tmp_path / "ml-image" / existing).parent.mkdir(parents=True)
    (tmp_path / "ml-image" / existing).write_text("mine")
    assert f"{existing} already exists" in init("--fast-start", code=2).stderr


def test_a_failure_midway_leaves_nothing(init, tmp_path):
    (tmp_path / "ml-image").mkdir()
    (tmp_path / "ml-image/fast-start").write_text("a file in the folder's place")
    assert "cannot make the folder" in init("--fast-start", code=2).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pins": "pyarrow==14.0.2\n"}, "pyarrow>=15.0.0"),
        ({"pins": "-r absent.txt\n"}, "absent.txt"),
        ({"pins": "numpy==2.2.6\nnumpy=1.2\n"}, "pins.txt"),
        ({"pins": "six==1.16.0\nsix==1.17.0\n"}, "six==1.16.0 and six==1.17.0"),
        ({"image": "spark\nRUN true"}, "must be an image reference"),
        ({"image": "apache/spark:3.5.6-python3"}, "is Spark 3"),
    ],
)
def test_bad_input_is_refused_with_its_place(init, options, message):
    assert message in init(**options, code=2).stderr


def test_ranges_are_pinned_with_what_pyspark_needs_and_without_pyspark(init, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/a.txt").write_text("humanize>=4,<4.10\npyspark==4.1.2\nspark_on_k8s==0.1.0\n")
    pins = init(
        "-o", "json", "--pip", "toolz~=0.12.0", pins="-r more/a.txt\npywin32 ; os_name == 'nt'\n"
    ).json["pins"]
    assert {"humanize==4.9.0", "toolz==0.12.1", "numpy==2.2.6"} <= set(pins)  # the last NumPy for Python 3.10
    names = {pin.split("==")[0] for pin in pins}
    assert {"pandas", "pyarrow", "grpcio-status", "zstandard"} <= names
    assert not names & {"pyspark", "spark-on-k8s", "pywin32"}
    assert (tmp_path / "ml-image/requirements-ml.txt").read_text().split() == pins


def test_what_is_not_from_pypi_goes_into_the_context_for_the_chosen_processor(init, tmp_path):
    house = tmp_path / "house"
    make_wheel(house, "acme-units", "1.0", {"units.py": ""})
    for machine in ("x86_64", "aarch64"):
        make_wheel(house, "acme-units", "2.0", {"units.py": machine}, tag=f"py3-none-manylinux2014_{machine}")
    init("--wheels", "house", "--platform", "linux/arm64", pins="Acme.Units[all]>=1\n")
    files = tree(tmp_path / "ml-image")
    assert (files["packages/units.py"], files["bundled.txt"]) == (b"aarch64", b"acme-units==2.0\n")
    assert b"pip install" not in files["Dockerfile"]
    assert "six" in init("--wheels", "house", pins="six==1.17.0", folder="second", code=2).stderr


def test_a_package_that_was_installed_from_a_path_is_not_looked_up_by_name(init, tmp_path):
    make_wheel(tmp_path / "dist", "humanize", "4.9.0", {"ours.py": ""})
    (wheel,) = (tmp_path / "dist").iterdir()
    run(UV, "venv", "--python", sys.executable, tmp_path / "env")
    python = tmp_path / "env/bin/python"
    run(UV, "pip", "install", "--python", python, wheel)
    assert "your humanize came from a path" in init("--python", python, pins="humanize", code=2).stderr
    init("--python", python, pins=str(wheel))
    assert "packages/ours.py" in tree(tmp_path / "ml-image")
    init("--python", python, "--pip", wheel, pins="humanize", folder="as-advised")
    assert "packages/ours.py" in tree(tmp_path / "as-advised")


def test_a_private_indexs_login_stays_out_of_the_context(init, offline, tmp_path, cluster):
    # The mirror may hold other tests' packages, for another Python only.
    offline.env["UV_INDEX_STRATEGY"] = "unsafe-first-match"
    mirrors = Mirrors()
    make_wheel(tmp_path / "dist", "acme-private", "1.0", {"acme.py": ""})
    mirrors.add_python(str(next((tmp_path / "dist").iterdir())))
    index = mirrors.open.replace("://", f"://{mirrors.login}@")
    init(pins=f"--extra-index-url {index}/simple\nacme-private\n")
    files = tree(tmp_path / "ml-image")
    assert b"acme-private==1.0\n" in files["bundled.txt"] and b"acme" not in files["requirements-ml.txt"]
    assert not any(content and mirrors.login.split(":")[1].encode() in content for content in files.values())


def test_hashes_are_checked(init, tmp_path):
    make_wheel(tmp_path / "house", "six", "1.17.0", {"six.py": ""})
    wrong = f"six==1.17.0 --hash=sha256:{'0' * 64}"
    (tmp_path / "saved.txt").write_text(wrong, encoding="utf-16")
    for given in ({"pins": wrong}, {"pins": "-r saved.txt"}):
        assert "Hash mismatch" in init("--wheels", "house", **given, code=2).stderr
    assert "Hash mismatch" in init("--wheels", "house", "--requirements", "saved.txt", code=2).stderr


def test_spark_43s_official_python_is_pointed_out(init):
    assert "--python-version 3.12" in init(image=IMAGE.replace("4.1.2", "4.3.0")).stderr


@pytest.mark.slow
@pytest.mark.parametrize("kind", [[], ["--without-pip"]])
def test_the_advised_command_brings_uv(init, offline, tmp_path, kind):
    run(sys.executable, "-m", "venv", *kind, tmp_path / "my env")
    make_wheel(tmp_path / "house", "six", "1.17.0", {"six.py": ""})
    offline.env["PATH"] = str(tmp_path / "my env/bin")
    options = ["image init ml --wheels house --pip six --spark-image", IMAGE]
    (command,) = re.findall(r"uv is not installed; to add it: (.*)", offline(*options, code=1).stderr)
    run("sh", "-c", command)
    offline(*options)


def test_a_python_that_is_closed_to_pip_is_not_told_to_use_it(init, offline):
    system = Path("/usr/bin/python3")
    if not system.exists() or not list(Path("/usr/lib").glob("python3*/EXTERNALLY-MANAGED")):
        pytest.skip("the system's Python is open to pip")
    offline.env["PATH"] = "/nowhere"
    assert "pipx install uv" in init("--python", system, "--pip", "six", code=1).stderr


def test_python_comes_from_the_advised_mirror(init, offline, tmp_path):
    release = "https://github.com/astral-sh/python-build-standalone/releases/download"
    build = {"name": "cpython", "arch": {"family": "x86_64", "variant": None}, "os": "linux", "libc": "gnu"}
    build |= {"major": 3, "minor": 12, "patch": 1, "prerelease": "", "url": f"{release}/1/python.tar.gz"}
    (tmp_path / "builds.json").write_text(json.dumps({"cpython-3.12.1-linux-x86_64-gnu": build}))
    library = {"lib/python3.12/os.py": "", "lib/python3.12/_sysconfigdata__linux.py": SYSCONFIG}
    write_files(tmp_path / "build/python", {"bin/python3.12": "the mirror's", **library})
    (tmp_path / "build/python/bin/python3").symlink_to("python3.12")
    shutil.make_archive(str(tmp_path / "mirror/1/python"), "gztar", tmp_path / "build")
    offline.env |= {
        "XDG_CACHE_HOME": str(tmp_path.with_name(f"{tmp_path.name}-cache")),
        "UV_PYTHON_DOWNLOADS_JSON_URL": str(tmp_path / "builds.json"),
        "UV_PYTHON_INSTALL_MIRROR": (tmp_path / "unreachable").as_uri(),
    }
    options = ["--no-packages", "--python-version", "3.12"]
    (variable,) = re.findall(r"(\w+) names a mirror", init(*options, code=1).stderr)
    offline.env[variable] = (tmp_path / "mirror").as_uri()
    init(*options, image=IMAGE.replace("4.1.2", "4.3.0"))
    (program,) = (tmp_path / "ml-image").glob("*/bin/python3")
    assert program.is_symlink() and program.read_text() == "the mirror's"


def test_with_no_packages_the_bases_pins_are_left_alone(init, tmp_path):
    init("--no-packages", "--fast-start")
    files = tree(tmp_path / "ml-image")
    assert "requirements-ml.txt" not in files
    assert b"/opt/spark-ml" not in files["Dockerfile"]


def test_pins_are_not_laid_over_a_bases_pins(init, tmp_path):
    init()
    guard = (tmp_path / "ml-image/Dockerfile").read_text().split("\nRUN ")[1].split("\n")[0]
    step = ["sh", "-c", guard.replace("/opt/spark-ml", str(tmp_path))]
    assert subprocess.run(step).returncode == 0
    (tmp_path / "python").mkdir()
    refused = subprocess.run(step, capture_output=True, text=True)
    assert refused.returncode == 1 and "pinned packages already" in refused.stderr


CONDA_FILES = {
    "environment.yml": "name: ml\ndependencies:\n  - python=3.12\n  - scikit-learn=1.7\n",
    "explicit.txt": "@EXPLICIT\nhttps://example.invalid/linux-64/scikit-learn-1.7.2-py312h4f0b9e3_0.conda\n",
    "requirements.txt": "# platform: linux-64\nscikit-learn=1.7.2=py312h4f0b9e3_0\n",
}


@pytest.mark.parametrize("name", CONDA_FILES)
def test_a_conda_file_is_named_as_one_and_its_advice_works(init, tmp_path, name):
    (tmp_path / name).write_text(CONDA_FILES[name])
    refusal = init("--requirements", name, code=2).stderr
    assert f"{name} is a conda " in refusal
    (advised,) = re.findall(r"scikit-learn=1.7 is (\S+)", refusal)
    assert "scikit-learn==1.7.2" in init("-o", "json", pins=advised).json["pins"]
