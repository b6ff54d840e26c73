"""Packages that the user names, where they come from, and what an image keeps."""

import json
import platform
import re
import secrets
import sys
from pathlib import Path

import pytest

from support.cli import Cli, eventually
from support.cluster import Namespace
from support.images import make_wheel
from support.mirrors import Mirrors
from support.notebook import Notebook, write_files
from support.pythons import notebook_python, with_network
from support.spark import session, tunnel

ASK = """
    from pyspark.sql.functions import udf
    def version_of(name):
        from importlib import metadata
        version = udf(lambda: next((d.version for d in metadata.distributions(name=name)), "none"))
        return spark.range(1).select(version()).first()[0]
    def attempt(work):
        try:
            work()
        except Exception as error:
            print(json.dumps(str(error)))
    """


def install_here(notebook, wheel, tag=None, by_name=False):
    """Into the folder `site`. With a `tag`, it passes for another system's build."""
    site = notebook.install("--no-deps", wheel)
    (info,) = site.glob(wheel.name.split("-")[0] + "-*.dist-info")
    if by_name:
        (info / "direct_url.json").unlink()
    if tag:
        (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nTag: cp312-cp312-{tag}\n")
    return site


def test_install_keeps_the_session_and_a_failure_keeps_the_environment(notebook):
    make_wheel(
        notebook.folder / "dist",
        "acme-units",
        "2.0",
        {"units.py": ""},
        ["toolz ; extra == 'fast'", "pyspark>=3"],
    )
    pins = "# tools\r\nhumanize>=4,<4.10  # a range\r\npywin32 ; sys_platform == 'win32'\r\n-r more.txt\r\n"
    (notebook.folder / "requirements.txt").write_bytes(pins.encode("utf-16"))
    write_files(notebook.folder, {"more.txt": "six==1.16.0\n"})
    lines = notebook.run(
        ASK
        + """
    import random
    kept = spark.range(1).select(udf(lambda: random.random())()).cache()
    kept.createOrReplaceTempView("kept")
    before = kept.first()[0]
    spark.install("dist/acme_units-2.0-py3-none-any.whl[fast]", requirements="requirements.txt")
    print(*map(version_of, ("acme-units", "humanize", "six")), version_of("toolz") != "none")
    print(before == kept.first()[0] == spark.table("kept").first()[0])
    attempt(lambda: spark.install("humanize==0.0.404"))
    attempt(lambda: spark.install("--index-url=https://example.invalid"))
    print(version_of("humanize"))
    spark.install("humanize==4.8.0")
    print(version_of("humanize"))
    """
    )
    assert lines[:2] == ["2.0 4.9.0 1.16.0 True", "True"]
    assert "no version of humanize==0.0.404" in lines[2] and "must be one package" in lines[3]
    assert lines[4:] == ["4.9.0", "4.8.0"]


def test_a_conda_file_is_refused_before_a_server_is_made(cli, namespace):
    write_files(cli.home, {"environment.yaml": "dependencies:\n  - humanize=4.9\n"})
    options = [*namespace.cluster.plain, "--requirements", "environment.yaml"]
    assert "is a conda environment file" in cli("connect up a -n", namespace, *options, code=2).stderr
    assert namespace.get("pods")["items"] == []


def test_a_conda_file_is_refused_by_install_with_advice_that_works(notebook):
    files = {"environment.yml": "dependencies:\n  - humanize=4.9\n", "pins.txt": "humanize==4.9.*\n"}
    write_files(notebook.folder, files)
    refusal, version = notebook.run(
        ASK
        + """
    attempt(lambda: spark.install(requirements="environment.yml"))
    spark.install(requirements="pins.txt")
    print(version_of("humanize"))
    """
    )
    assert (
        "environment.yml is a conda environment file" in refusal and "=1.7 is scikit-learn==1.7.*" in refusal
    )
    assert version == "4.9.0"


def test_a_private_index_is_used_with_pips_settings_and_its_login_stays_here(server, notebook, tmp_path):
    mirrors, name = Mirrors(), f"acme-{secrets.token_hex(4)}"
    make_wheel(tmp_path / "dist", name, "1.0", {"acme.py": "WHERE = 'private'"})
    (wheel,) = (tmp_path / "dist").iterdir()
    mirrors.add_python(str(wheel))
    roots = tmp_path / "roots.pem"
    roots.write_text(Path("/etc/ssl/certs/ca-certificates.crt").read_text() + mirrors.authority.read_text())
    index = mirrors.private.replace("://", f"://{mirrors.login}@")
    write_files(tmp_path, {"pip.conf": f"[global]\nextra-index-url = {index}/simple\ncert = {roots}\n"})
    site = install_here(notebook, wheel, "macosx_14_0_arm64", by_name=True)
    source = (
        ASK
        + """
    import acme
    show(spark.range(1).select(udf(lambda: acme.WHERE)()))
    attempt(lambda: spark.install("no-such-package-of-acme"))
    """
    )
    lines = notebook.run(source, site, env={"PIP_CONFIG_FILE": str(tmp_path / "pip.conf")}, progress=True)
    assert lines[0] == "[('private',)]" and "no-such-package-of-acme" in lines[1]
    namespace = server.namespace
    everywhere = [*lines, notebook.errors, namespace.kubectl("get", "pods", "-o", "json")]
    everywhere += [namespace.kubectl("logs", "-l", "spark-role", "--tail=-1")]
    everywhere += [path.read_text() for path in server.cli.home.rglob("*.json")]
    assert mirrors.login.split(":")[1] not in "".join(everywhere)


def test_a_package_of_unknown_or_private_origin_is_not_taken_from_a_public_index(notebook, tmp_path):
    """Each has the name and version of one on PyPI."""
    for name, version in [("toolz", "1.0.0"), ("humanize", "4.9.0"), ("tabulate", "0.9.0")]:
        make_wheel(tmp_path / name, name, version, {f"{name}/__init__.py": "def where(): return 'mine'"})
    install_here(notebook, next((tmp_path / "toolz").iterdir()), by_name=True)
    install_here(notebook, next((tmp_path / "humanize").iterdir()), "macosx_14_0_arm64")
    site = install_here(notebook, next((tmp_path / "tabulate").iterdir()), "macosx_14_0_arm64", by_name=True)
    source = (
        ASK
        + """
    import humanize, tabulate, toolz
    for module in (toolz, humanize, tabulate):
        attempt(lambda: show(spark.range(1).select(udf(module.where)())))
    """
    )
    copied, from_a_path, strangers = notebook.run(source, site)
    assert copied == "[('mine',)]"
    assert "no index is asked for it" in from_a_path
    assert "tabulate==0.9.0 has other code than yours" in strangers


def test_the_advice_for_a_package_that_was_not_sent_works(notebook, tmp_path):
    make_wheel(tmp_path / "dist", "acme-fast", "1.0", {"acme_fast.py": "def where(): return 'mine'"})
    (wheel,) = (tmp_path / "dist").iterdir()
    install_here(notebook, wheel, "macosx_14_0_arm64")
    make_wheel(tmp_path / "other", "jaraco-classes", "3.4.0", {"ours.py": "def where(): return 'mine'"})
    site = install_here(notebook, next((tmp_path / "other").iterdir()), "macosx_14_0_arm64", by_name=True)
    source = f"""
    import acme_fast, ours
    attempt(lambda: show(spark.range(1).select(udf(acme_fast.where)())))
    spark.install("{wheel}")
    show(spark.range(1).select(udf(acme_fast.where)()))
    attempt(lambda: show(spark.range(1).select(udf(ours.where)())))
    spark.install("jaraco.classes==3.4.0")
    print(version_of("jaraco.classes"))
    """
    unusable, with_wheel, strangers, taken = notebook.run(ASK + source, site)
    assert "give a wheel for Linux with pip" in unusable and with_wheel == "[('mine',)]"
    assert "to take this one all the same, give it with pip" in strangers and taken == "3.4.0"


def test_the_advice_for_freezing_works(server, notebook, tmp_path):
    notebook.run('spark.install("six")')
    freeze = ["image init", tmp_path / "frozen", "--freeze", *notebook.target]
    other = "linux/arm64" if platform.machine() == "x86_64" else "linux/amd64"
    (advised,) = re.findall(
        r"; give (--platform \S+)", server.cli(*freeze, "--platform", other, code=2).stderr
    )
    server.cli(*freeze, *advised.split())
    assert (tmp_path / "frozen/packages/six.py").is_file()


@pytest.mark.slow
def test_a_server_with_nothing_to_freeze_says_why(cli, cluster, namespace):
    cli.env |= with_network(cluster)
    notebook = Notebook(cli, namespace, notebook_python(cluster))
    freeze = ["image init frozen --freeze", *notebook.target]
    notebook.up(*cluster.small, "--image-python")
    assert "was started with --image-python" in cli(*freeze, code=4).stderr
    notebook.down()
    notebook.up(*cluster.small)
    assert "give the server one with --pip" in cli(*freeze, code=4).stderr
    notebook.up("--python", notebook.python, "--pip", "humanize==4.9.0")
    assert "humanize==4.9.0" in cli.json(*freeze)["pins"]


def test_a_public_package_with_too_little_to_compare_is_not_taken_for_the_notebooks(notebook, tmp_path):
    """PyPI's bs4 is a few lines of metadata, which a stranger could guess."""
    make_wheel(tmp_path / "dist", "acme-soup", "1.0", {"soup.py": "def stir(): return 1"}, ["bs4"])
    install_here(notebook, next((tmp_path / "dist").iterdir()))
    site = notebook.install("--no-deps", "bs4==0.0.2")
    (site / "bs4-0.0.2.dist-info/WHEEL").write_text(
        "Wheel-Version: 1.0\nTag: cp312-cp312-macosx_14_0_arm64\n"
    )
    source = ASK + "\n    import soup\n    attempt(lambda: show(spark.range(1).select(udf(soup.stir)())))"
    assert "bs4==0.0.2 has too little in it" in notebook.run(source, site)[0]


@pytest.mark.slow
def test_pip_is_stored_once_it_works_and_reaches_an_executor_that_starts_later(server, notebook):
    with_python = ["--python", notebook.python]
    assert (
        "tabulate==0.0.404"
        in notebook.up(*with_python, "--pip", "tabulate==0.0.404", code=1)["error"]["message"]
    )
    assert (
        "would be stored"
        in server.cli(
            "connect up", *notebook.target, "--pip", "git+https://me:secret@example.invalid/a", code=2
        ).stderr
    )
    assert not notebook.up(*with_python, "--pip", "tabulate==0.8.10")["created"]
    source = (
        ASK
        + """
    print(version_of("tabulate"), flush=True)
    while not os.path.exists("replaced"):
        __import__("time").sleep(0.2)
    print(version_of("tabulate"), "again")
    """
    )
    with notebook.start(source) as kernel:
        kernel.expect("0.8.10")
        server.namespace.kubectl("delete", "pods", "-l", "spark-role=executor", "--now")
        (notebook.folder / "replaced").touch()
        kernel.expect("0.8.10 again")
    (stored,) = server.cli.home.rglob("server.json")
    record = json.loads(stored.read_text())
    assert record["options"].pop("pip") == ["tabulate==0.8.10"]
    stored.write_text(json.dumps(record))


def test_an_image_that_matches_keeps_its_python_and_its_versions(shared, cluster, tmp_path):
    cli = Cli(shared.cli.home, cluster.user_kubeconfig, **with_network(cluster))
    notebook = Notebook(cli, shared.namespace, notebook_python(cluster), tmp_path, "shared")
    lines = notebook.run(
        ASK
        + """
    def facts():
        import pandas, sys
        return f"{sys.prefix} {pandas.__file__}"
    show(spark.range(1).select(udf(facts)()))
    print(spark.conf.get("spark.sql.execution.pyspark.python", None))
    spark.install("humanize")
    show(spark.range(1).select(udf(facts)()))
    attempt(lambda: spark.install("pandas==2.2.3"))
    """
    )
    assert (
        lines[0]
        == lines[2]
        == "[('/opt/python /opt/python/lib/python3.12/site-packages/pandas/__init__.py',)]"
    )
    assert lines[1] == "None"
    assert "an image's packages are never replaced" in lines[3]


@pytest.mark.slow
def test_image_python_turns_it_all_off_and_then_the_warning_has_a_remedy(cli, cluster, namespace):
    cli.env |= with_network(cluster)
    notebook = Notebook(cli, namespace, notebook_python(cluster))
    (warning,) = notebook.up(*cluster.plain, "--image-python", "--python", notebook.python)["warnings"]
    assert warning["code"] == "python_skew" and "without --image-python" in warning["message"]
    failure, refusal = notebook.run(
        ASK + '\n    attempt(lambda: version_of("six"))\n    attempt(lambda: spark.install("six"))'
    )
    assert "python3" in failure.lower() or "PYTHON_VERSION_MISMATCH" in failure
    assert "image_python" in refusal
    notebook.down()
    assert notebook.up(*cluster.plain, "--python", notebook.python)["warnings"] == []
    assert notebook.run(ASK + '\n    print(version_of("pandas"))') != ["none"]


@pytest.mark.slow
def test_a_disk_keeps_the_environment_for_the_next_server(cli, cluster):
    cli.env |= with_network(cluster)
    with Namespace(cluster) as namespace, namespace.disks() as storage_class:
        notebook = Notebook(cli, namespace, notebook_python(cluster))
        layers = cluster.home / f"run/{namespace}-disk-0/python/layers"
        seen = []
        for _ in range(2):
            notebook.up(*cluster.plain, "--disk", "2g", "--disk-class", storage_class)
            assert notebook.run(ASK + '\n    print(version_of("pandas"))') != ["none"]
            seen.append({path.name: path.stat().st_ctime_ns for path in layers.iterdir()})
            notebook.down()
        assert seen[0] == seen[1] and len(seen[0]) > 10


@pytest.mark.slow
def test_a_conda_notebook_under_connect_up_gets_pypis_builds_at_its_versions(cli, cluster, namespace):
    import pandas
    from pyspark.sql.connect.functions import pandas_udf

    cli.env |= with_network(cluster)
    with (
        tunnel(cli, "a", "-n", namespace, *cluster.plain, "--python", sys.executable) as up,
        session(up.url) as spark,
    ):
        version = pandas_udf(lambda ids: ids.map(lambda _: __import__("pandas").__version__), "string")
        assert spark.range(1).select(version("id")).first()[0] == pandas.__version__
        eventually(lambda: "UDFs get Python 3.12" in up.stderr)
