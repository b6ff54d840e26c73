"""The local cluster must be as unkind as a real one, or the other tests prove too little."""

import json

import pytest

from support.mirrors import Mirrors
from support.spark import Neighbour


@pytest.fixture
def plain(cluster, namespace):
    return Neighbour(namespace, container={"image": cluster.plain_image})


def test_the_plain_image_has_python_3_10_and_pip_alone_and_no_route_out(plain):
    assert plain.run("python3", "-V").stdout.startswith("Python 3.10.")
    installed = json.loads(plain.run("env", "-u", "PYTHONPATH", "pip", "list", "--format=json").stdout)
    assert {package["name"] for package in installed} <= {"pip", "setuptools", "wheel", "packaging"}
    assert plain.run("stat", "-c", "%u:%g %a", "/opt/spark/work-dir").stdout == "185:185 775\n"
    for node in ("control", "node-1"):
        assert "default" not in plain.namespace.cluster.routes(node)


def test_pip_installs_from_the_private_index_only_with_its_authority_and_login(plain):
    mirrors = Mirrors()
    mirrors.add_python("six==1.16.0")
    plain.run("bash", "-c", 'echo "$0" >/tmp/ca.crt', mirrors.authority.read_text())
    logged_in = mirrors.private.replace("://", f"://{mirrors.login}@")

    def install(index, *options):
        command = (
            "pip install six==1.16.0 --no-input --retries 0 --disable-pip-version-check --target /tmp/lib"
        )
        return plain.run(*command.split(), "--index-url", f"{index}/simple", *options)

    assert "CERTIFICATE_VERIFY_FAILED" in install(logged_in).stdout
    assert install(mirrors.private, "--cert", "/tmp/ca.crt").returncode == 1
    assert "Successfully installed six-1.16.0" in install(logged_in, "--cert", "/tmp/ca.crt").stdout
