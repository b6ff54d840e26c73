import shlex
import subprocess
import sys

import pytest

from support.images import make_wheel

IMAGE = "apache/spark:4.1.2-scala2.13-java21-python3-ubuntu"


def tree(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def init(offline):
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
    assert "uv pip compile ml-image/requirements-ml.txt --python-version 3.10 " in result.stdout
    assert result.stderr == ""


def test_printed_commands_keep_a_folders_name_as_text(init):
    folder = "my $(image) 'one'"
    steps = init("--tag", "example.com/ml:2", "-o", "json", folder=folder).json["next_steps"]
    commands = [shlex.split(step["command"]) for step in steps]
    assert commands[1][-3:] == ["--tag", "example.com/ml:2", folder]
    assert commands[2] == ["docker", "push", "example.com/ml:2"]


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
        ({"pins": "numpy==2.2.6\npandas>=2\n"}, 'pins.txt:2: "pandas>=2" is not pinned'),
        ({"pins": "pyarrow==14.0.2\n"}, "PySpark 4.1 needs pyarrow 15.0.0 or later"),
        ({"pins": "# nothing\n"}, "pins no package"),
        ({"pins": "-r absent.txt\n"}, "pins.txt:1 includes"),
        ({"pins": "--no-index\nsix==1.17.0\n"}, "pins.txt:1: with --no-index"),
        ({"pins": "six==1.0; os_name=='posix'\nsix==2.0 ; os_name == \"posix\"\n"}, "contradicts"),
        ({"image": "spark\nRUN true"}, "must be an image reference"),
        ({"image": "apache/spark:3.5.6-python3"}, "is Spark 3"),
    ],
)
def test_bad_input_is_refused_with_its_place(init, options, message):
    assert message in init(**options, code=2).stderr


def test_included_files_are_merged_and_pyspark_is_left_out(init, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/a.txt").write_text("-r b.txt\npyspark==4.1.2\nspark_on_k8s==0.1.0\n")
    (tmp_path / "more/b.txt").write_text("six==1.17.0\n--requirement=../pins.txt\n")
    document = init("-o", "json", pins="-r more/a.txt\nnumpy==2.2.6\n").json
    assert document["pins"] == ["six==1.17.0", "numpy==2.2.6"]
    assert [warning["code"] for warning in document["warnings"]] == [
        "client_left_out",
        "client_left_out",
        "image_lacks_packages",
    ]


def test_pip_installs_what_was_written_from_the_chosen_wheels(init, tmp_path):
    _, digest = make_wheel(tmp_path / "house", "acme-units", "2.0.0", {"units.py": ""}).split()
    make_wheel(tmp_path / "house", "acme-units", "1.0", {"units.py": ""})
    pins = (
        "--index-url https://${LOGIN}@example.invalid/simple\n--no-index\n--find-links ./house\n"
        f"Acme.Units[all] == 2.0 ; python_version >= '3' \\\n  {digest}\n  # via nothing\n"
        f"pywin32==308; os_name == 'nt' {digest}\n"
    )
    assert "has no wheel: pywin32==308" in init("--wheels", "house", pins=pins).stderr
    context = tmp_path / "ml-image"
    assert list(tree(context / "wheels")) == ["acme_units-2.0.0-py3-none-any.whl"]
    assert "example.invalid" not in (context / "requirements-ml.txt").read_text()
    pip = "-m pip install --no-index --no-deps --find-links wheels --target site -r requirements-ml.txt"
    subprocess.run([sys.executable, *pip.split()], cwd=context, check=True, capture_output=True)
    assert (context / "site/units.py").exists()

    (tmp_path / "house/six-1.17.0-cp312-cp312-macosx_11_0_arm64.whl").touch()
    refusal = init("--wheels", "house", pins="six==1.17.0", folder="second", code=2).stderr
    assert "no Linux wheel for six==1.17.0 (it has six-1.17.0-cp312-cp312-macosx_11_0_arm64.whl)" in refusal


def test_an_index_serves_the_build_but_stays_out_of_the_image(init, tmp_path):
    init(pins="-i https://example.invalid/private/\nsix==1.17.0\n")
    pins = tmp_path / "ml-image/requirements-ml.txt"
    assert "example.invalid" in pins.read_text()
    after_pip = (tmp_path / "ml-image/Dockerfile").read_text().split("pip install")[1]
    step = after_pip.split("\nRUN ")[1].replace("/opt/spark-ml/", "")
    subprocess.run(step, shell=True, cwd=pins.parent, check=True)
    assert pins.read_text() == "six==1.17.0\n"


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


def test_wheels_that_are_in_place_already_are_used(init, tmp_path):
    pins = make_wheel(tmp_path / "wheels", "six", "1.17.0", {"six.py": ""})
    assert init("--wheels", "wheels", "-o", "json", pins=pins, folder=".").json["files"] == [
        "Dockerfile",
        "requirements-ml.txt",
    ]
