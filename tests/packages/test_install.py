"""The wheel, the git URL and the .deb, installed as users install them."""

import email
import json
import os
import re
import shlex
import shutil
import ssl
import subprocess
import sys
import threading
import zipfile
import zlib
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from support.cli import ROOT
from support.cluster import Namespace
from support.programs import VERSION, install_debian, run
from support.tutorial import follow_tutorial

pytestmark = [pytest.mark.slow, pytest.mark.timeout(2400)]
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="chroot needs root")

PIP = ["-m", "pip", "install"]
FIRST_SESSION = """
import sys, spark_on_k8s
assert spark_on_k8s.__file__.startswith(sys.prefix), spark_on_k8s.__file__
small = dict(executors=1, driver_cpu="100m", spark_conf={"spark.kubernetes.executor.request.cores": "100m"})
with spark_on_k8s.session("installed", image=sys.argv[1], namespace=sys.argv[2], **small) as spark:
    print(spark.range(10).selectExpr("sum(id)").first()[0], spark_on_k8s.__version__)
"""


def new_environment(folder, *pip_arguments):
    # It sees the packages of the tests' Python, which stand in for the index: PySpark and the build backend.
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", folder)
    run(folder / "bin/python", *PIP, *pip_arguments, cwd=folder)
    return folder


def create_and_query(environment, cli, cluster, namespace, launcher=()):
    """The package makes a server with nothing on PATH; then the command finds, queries and deletes it."""
    options = {"env": cli.env, "cwd": cli.home}
    printed = run(environment / "bin/python", "-c", FIRST_SESSION, cluster.image, namespace, **options)
    assert printed.split() == ["45", VERSION]
    command = [*launcher, environment / "bin/spark-on-k8s", "connect"]
    target = ["installed", "-n", namespace]
    assert run(*command, "sql", *target, "SELECT 6 * 7 AS n", "--format", "csv", **options).split() == [
        "n",
        "42",
    ]
    run(*command, "down", *target, **options)
    assert namespace.remains() == []


@pytest.fixture(scope="module")
def executable(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    run("dpkg-deb", "--extract", dist.deb, folder)
    return folder / "usr/bin/spark-on-k8s"


@pytest.fixture
def old_root(dist, tmp_path):
    """A root with glibc 2.28 and libgcc_s, and nothing else."""
    (glibc,) = ROOT.glob("build/portable-kit/glibc/*/sysroot/lib64")
    root = tmp_path / "old"
    shutil.copytree(glibc, root / "lib64", symlinks=True)
    shutil.copy(Path(sys.base_prefix, "lib/libgcc_s.so.1"), root / "lib64")
    return root


def test_the_executable_needs_only_what_its_tag_promises(dist, executable):
    assert dist.wheel.name.startswith(f"spark_on_k8s-{VERSION}-py3-none-manylinux_2_28_")
    headers = run("readelf", "--dynamic", "--version-info", executable)
    needed = set(re.findall(r"Shared library: \[(?:lib)?([a-z_]+)", headers))
    assert {"c"} <= needed <= {"c", "m", "dl", "rt", "pthread", "gcc_s", "ld"}
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers))) <= 28
    assert "PATH" not in headers


def test_the_wheel_has_its_metadata_and_notices(dist, executable):
    with zipfile.ZipFile(dist.wheel) as wheel:
        info = f"spark_on_k8s-{VERSION}.dist-info"
        metadata = email.message_from_bytes(wheel.read(f"{info}/METADATA"))
        assert metadata.get_all("Requires-Dist") == ["uv>=0.14", 'pyspark-client<5,>=4.0; extra == "connect"']
        assert "spark_on_k8s/py.typed" in wheel.namelist()
        assert zlib.crc32(executable.read_bytes()) == wheel.getinfo("spark_on_k8s/_bin/spark-on-k8s").CRC
        assert b"Apache License" in wheel.read(f"{info}/licenses/LICENSE")
        notices = wheel.read(f"{info}/licenses/THIRD-PARTY-NOTICES").decode()

    archives = set(
        re.findall(
            r"/usr/\S+\.a\b", run("ninja", "-C", ROOT / "build", "-t", "query", "portable/spark-on-k8s")
        )
    )
    owners = {line.split(": ")[0] for line in run("dpkg-query", "--search", *archives).splitlines()}
    sources = run("dpkg-query", "--show", "--showformat=${source:Package} ", *owners).split()
    assert "openssl" in sources
    assert {*sources, "curl", "fmtlib"} <= set(re.findall(r"^={8} (\S+) \d", notices, re.MULTILINE))


def test_the_wheel_runs_a_query_and_its_command_does_so_on_glibc_2_28(
    dist, old_root, tmp_path, cli, cluster, namespace
):
    environment = new_environment(tmp_path / "env", dist.wheel)
    old_loader = [old_root / "lib64/ld-2.28.so", "--inhibit-cache", "--library-path", old_root / "lib64"]
    create_and_query(environment, cli, cluster, namespace, old_loader)
    run(environment / "bin/python", "-m", "pip", "uninstall", "--yes", "spark-on-k8s")
    assert [path for path in environment.rglob("*spark?on?k8s*") if path.is_file()] == []


def from_git():
    """The arguments of the manual's command."""
    (line,) = re.findall(
        r"^pip install (.*git\+file.*)", (ROOT / "docs/install.md").read_text(), re.MULTILINE
    )
    return shlex.split(line.replace("$PWD", str(ROOT)), comments=True)


def test_the_pip_of_python_3_11_takes_the_manuals_git_command(tmp_path):
    run(sys.executable, "-m", "venv", tmp_path)
    run(tmp_path / "bin/python", *PIP, "pip==23.2.1")
    planned = run(tmp_path / "bin/python", *PIP, "--dry-run", "--no-deps", *from_git())
    assert f"spark-on-k8s-{VERSION}" in planned.splitlines()[-1]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_plain_pip_installs_what_runs_the_tutorial(source, request, tmp_path, cluster):
    run(sys.executable, "-m", "venv", tmp_path / "env")
    python = tmp_path / "env/bin/python"
    wanted = [f"{request.getfixturevalue('dist').wheel}[connect]"] if source == "wheel" else from_git()
    run(python, *PIP, *wanted, f"pyspark-client=={cluster.spark_version}", cwd=tmp_path)
    assert (tmp_path / "env/share/man/man1/spark-on-k8s.1").read_text().startswith(".TH")
    with Namespace(cluster, prepared=False) as namespace:
        follow_tutorial(python, cluster, namespace, tmp_path)


@pytest.fixture(scope="module")
def minimal_debian(tmp_path_factory):
    install_debian("mmdebstrap")
    root = tmp_path_factory.mktemp("debian")
    run("mmdebstrap", "--variant=essential", "--include=python3", "--skip=chroot/mount", "bookworm", root)
    installed = run("chroot", root, "dpkg-query", "--show")
    assert re.findall(r"lib(?:curl|grpc|absl|protobuf|yaml|fmt)\S*", installed) == []
    yield root
    shutil.rmtree(root)


def plan_in(root, command):
    plan = run(
        "chroot", root, command, *["connect", "server", "plan", "--image", "spark", "-n", "lab", "-o", "json"]
    )
    return json.loads(plan)["plan"]["app_id"]


@needs_root
def test_the_deb_installs_and_starts_in_a_minimal_debian(dist, minimal_debian):
    root = minimal_debian
    shutil.copy(dist.deb, root / "tmp")
    run("chroot", root, "dpkg", "--install", f"/tmp/{dist.deb.name}")
    assert run("chroot", root, "spark-on-k8s", "--version") == f"spark-on-k8s {VERSION}\n"
    assert plan_in(root, "/usr/bin/spark-on-k8s") == "spark-connect-preview"
    for shell, path in {
        "bash": "bash-completion/completions/spark-on-k8s",
        "zsh": "zsh/vendor-completions/_spark-on-k8s",
        "fish": "fish/vendor_completions.d/spark-on-k8s.fish",
    }.items():
        assert (root / "usr/share" / path).read_text() == run(
            "chroot", root, "spark-on-k8s", "completion", shell
        )
    assert run("zcat", root / "usr/share/man/man1/spark-on-k8s.1.gz").startswith(".TH")
    run("chroot", root, "dpkg", "--purge", "spark-on-k8s")


@needs_root
def test_the_wheel_installs_and_starts_in_a_minimal_debian(dist, minimal_debian):
    root = minimal_debian
    shutil.copy(dist.wheel, root / "tmp")
    shutil.copy(
        next(Path(sys.base_prefix).glob("lib/python3.*/ensurepip/_bundled/pip-*.whl")), root / "tmp/pip.whl"
    )
    run("chroot", root, "/usr/bin/python3", "-m", "venv", "--without-pip", "/env")
    run(
        "chroot",
        root,
        "/env/bin/python",
        "/tmp/pip.whl/pip",
        "install",
        "--no-index",
        "--no-deps",
        f"/tmp/{dist.wheel.name}",
    )
    assert plan_in(root, "/env/bin/spark-on-k8s") == "spark-connect-preview"
    program = "import spark_on_k8s; print(spark_on_k8s.__version__)"
    assert run("chroot", root, "/env/bin/python", "-c", program) == f"{VERSION}\n"


class NoPods(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"kind": "PodList", "apiVersion": "v1", "metadata": {}, "items": []}')


@pytest.fixture
def public_server(tmp_path):
    """The port and certificate of an API server whose kubeconfig names no authority."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    run("openssl", *request.split(), "-keyout", key, "-out", certificate)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with HTTPServer(("127.0.0.1", 0), NoPods) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port, certificate
        server.shutdown()


@needs_root
@pytest.mark.parametrize(
    "bundle",
    [
        "etc/ssl/certs/ca-certificates.crt",
        "etc/pki/tls/certs/ca-bundle.crt",
        "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "etc/ssl/ca-bundle.pem",
    ],
)
def test_the_system_roots_are_found_in_each_layout(executable, old_root, public_server, bundle):
    port, certificate = public_server
    shutil.copy(executable, old_root)
    kubeconfig = {
        "current-context": "one",
        "clusters": [{"name": "one", "cluster": {"server": f"https://localhost:{port}"}}],
        "contexts": [{"name": "one", "context": {"cluster": "one"}}],
    }
    (old_root / "config").write_text(json.dumps(kubeconfig))
    command = ["chroot", old_root, "/spark-on-k8s", "connect", "server", "list", "--kubeconfig", "/config"]
    options = {"env": {"PATH": os.environ["PATH"]}}
    assert "certificate" in subprocess.run(command, capture_output=True, text=True, **options).stderr

    (old_root / bundle).parent.mkdir(parents=True)
    shutil.copy(certificate, old_root / bundle)
    assert run(*command, **options).startswith("No servers")
