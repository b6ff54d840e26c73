"""The generated Dockerfile, built, pushed, pulled with a Secret and run."""

import json
import sys
from types import SimpleNamespace

import pytest

from support.cli import Cli
from support.cluster import SMALL, Namespace
from support.images import add_pull_secret, build_image, make_wheel, registry
from support.mirrors import Mirrors
from support.notebook import Notebook, write_files
from support.pythons import notebook_python, with_network
from support.spark import session, tunnel

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]

STAND_IN_SMI = '#!/bin/sh\ncase "$1" in *index) echo 3 ;; *) echo Stand-in ;; esac\n'


@pytest.fixture(scope="module")
def ml(cluster, tmp_path_factory):
    """A server with a GPU, found by the image's own discovery script."""
    home = tmp_path_factory.mktemp("ml")
    wheels = home / "wheels"
    pins = make_wheel(
        wheels, "scikit-triple", "1.2.0", {"sktriple/__init__.py": "def apply(x): return 3 * x"}
    )
    pins += make_wheel(wheels, "acme-units", "2.0", {"acme/units/__init__.py": "print('noise')"})
    pins += f"pywin32==308 ; sys_platform == 'win32' --hash=sha256:{'0' * 64}\n"
    (home / "pins.txt").write_text(pins)
    image = build_image(
        cluster, "spark-ml", "--requirements", home / "pins.txt", "--wheels", wheels, "--gpu-script"
    )
    mount = {"name": "smi", "mountPath": "/usr/bin/nvidia-smi", "subPath": "nvidia-smi"}
    patch = {
        "containers": [{"name": "spark-kubernetes-executor", "volumeMounts": [mount]}],
        "volumes": [{"name": "smi", "configMap": {"name": "smi", "defaultMode": 0o555}}],
    }
    (home / "executor.json").write_text(json.dumps({"spec": patch}))
    options = f"""
        --image {image} --image-pull-policy Always --image-pull-secret login
        --executor-pod-patch executor.json --executor-toleration nvidia.com/gpu
        --conf spark.executor.resource.gpu.amount=1 --conf spark.executor.resource.gpu.vendor=nvidia.com
        --conf spark.executor.resource.gpu.discoveryScript=/opt/spark-ml/getGpusResources.sh
        --conf spark.task.resource.gpu.amount=1
    """.split()
    cli = Cli(home, cluster.user_kubeconfig)
    with Namespace(cluster) as namespace:
        add_pull_secret(namespace, "login")
        namespace.create("ConfigMap", "smi", data={"nvidia-smi": STAND_IN_SMI})
        cli("connect run ml -n", namespace, *SMALL, *options, "--", "/bin/true", timeout=700)
        with tunnel(cli, "ml", "-n", namespace, *SMALL, *options) as up:
            yield SimpleNamespace(cli=cli, namespace=namespace, image=image, url=up.url)


def check(ml, *options, code=0):
    document = ml.cli.json("image check ml -n", ml.namespace, "--python", sys.executable, *options, code=code)
    assert document["ok"] == (code == 0)
    return {row["item"]: row for row in document["checks"]}


def test_the_image_is_refused_without_the_secret_even_where_a_node_has_it(ml):
    pods = ml.namespace.get("pods", "-l", "spark-role=driver")["items"]
    node = f"kubernetes.io/hostname={pods[0]['spec']['nodeName']}"
    options = ["--image", ml.image, "--image-pull-policy", "Always", "--driver-node-selector", node]
    ml.cli("connect server create --receipt-file denied.json --timeout 2m -n", ml.namespace, *SMALL, *options)
    with ml.cli.start("connect server wait denied.json --timeout 10m") as waiting:
        waiting.expect("[image_pull_denied]")
    ml.cli("connect server delete denied.json --timeout 2m")


def test_a_pandas_udf_imports_a_package_that_only_this_image_has(ml):
    def triple(values):
        import os

        import sktriple

        facts = f" {os.getuid()} {sktriple.__file__} wheels={os.path.exists('/tmp/wheels')}"
        return sktriple.apply(values).astype(str) + facts

    with session(ml.url) as spark:
        from pyspark.sql.connect.udf import UserDefinedFunction
        from pyspark.sql.types import StringType
        from pyspark.util import PythonEvalType

        udf = UserDefinedFunction(triple, StringType(), evalType=PythonEvalType.SQL_SCALAR_PANDAS_UDF)
        results = [row[0] for row in spark.range(0, 3, 1, 1).select(udf("id")).collect()]
    assert results == [f"{n} 185 /opt/spark-ml/python/sktriple/__init__.py wheels=False" for n in (0, 3, 6)]


def test_check_knows_the_images_own_pins(ml, cluster):
    rows = check(ml)
    assert rows["Spark"]["executor"] == cluster.spark_version
    assert rows["Java"]["executor"].startswith("21.")
    assert rows["Python"]["executor"].startswith("3.12.")
    assert [rows["scikit-triple"][key] for key in ("executor", "pinned", "result")] == [
        "1.2.0",
        "1.2.0",
        "ok",
    ]
    assert rows["acme-units"]["result"] == "ok"
    assert "pywin32" not in rows
    assert rows["pandas"]["executor"] and rows["pandas"]["local"]
    assert rows["GPUs"]["message"] == "a task sees GPU 3 (Stand-in), and is assigned 1"
    assert "Fast start" not in rows


def test_check_catches_a_wrong_pin_and_a_missing_package(ml):
    (ml.cli.home / "other.txt").write_text("Scikit_Triple==1.3\nacme-units==2.0.0\nxgboost==2.1.0\n")
    rows = check(ml, "--requirements", "other.txt", code=1)
    assert rows["Scikit_Triple"]["code"] == "wrong_version"
    assert rows["xgboost"]["code"] == "package_missing"
    assert rows["acme-units"]["result"] == "ok"

    text = ml.cli("image check ml -r other.txt -n", ml.namespace, code=1)
    assert "Scikit_Triple==1.3 is pinned, but the executor has 1.2.0" in text.stdout
    assert "name your notebook's with --python" in text.stdout
    assert "found 2 problems" in text.stderr


PINS = """numpy==2.2.6 pandas==2.3.3 python-dateutil==2.9.0.post0 pytz==2025.2 six==1.17.0 tzdata==2025.2
    pyarrow==21.0.0 scikit-learn==1.7.2 scipy==1.15.3 joblib==1.5.2 threadpoolctl==3.6.0"""
BY_HAND = """FROM {image}
USER root
COPY requirements-ml.txt /opt/spark-ml/requirements-ml.txt
RUN python3 -m pip install --no-cache-dir --no-deps --only-binary=:all: \
--target /opt/spark-ml/python -r /opt/spark-ml/requirements-ml.txt
ENV PYTHONPATH=/opt/spark-ml/python
USER spark
"""
WHERE = """
    from pyspark.sql.functions import udf
    def where():
        import sklearn, sys
        return f"{sys.version_info.minor} {sklearn.__file__}"
    print(spark.range(1).select(udf(where)()).first()[0])
    """


def start_on(notebook, context, name):
    """Builds the context as the image `name`, and replaces the notebook's server with one on it."""
    image = registry("push", context, name)
    notebook.up(
        "--replace",
        *SMALL,
        "--image",
        image,
        "--image-pull-secret",
        "login",
        "--executor-memory-overhead",
        "1g",
    )
    document = notebook.cli.json("image check", *notebook.target, "--python", notebook.python)
    return {row["item"]: row for row in document["checks"]}


@pytest.fixture
def notebook(cli, cluster, namespace):
    cli.env |= with_network(cluster)
    add_pull_secret(namespace, "login")
    return Notebook(cli, namespace, notebook_python(cluster))


def test_real_pins_on_the_official_image_pass_the_check_and_the_session_can_be_frozen(
    notebook, cluster, tmp_path
):
    Mirrors().add_python("--python-version", "3.10", "--no-deps", *PINS.split())
    files = {
        "Dockerfile": BY_HAND.format(image=cluster.plain_image),
        "requirements-ml.txt": "\n".join(PINS.split()),
    }
    write_files(tmp_path / "by-hand", files)
    rows = start_on(notebook, tmp_path / "by-hand", "by-hand")
    assert [rows[pin.split("==")[0]]["executor"] for pin in PINS.split()] == [
        pin.split("==")[1] for pin in PINS.split()
    ]
    assert {row["result"] for row in rows.values()} == {"ok"}
    assert notebook.run(WHERE)[0].startswith("12 /var/spark-on-k8s/")

    notebook.cli("image init frozen --freeze a -n", notebook.namespace, "--spark-image", cluster.plain_image)
    rows = start_on(notebook, tmp_path / "frozen", "frozen")
    assert rows["scikit-learn"]["executor"] == rows["scikit-learn"]["pinned"] == rows["scikit-learn"]["local"]
    assert notebook.run(WHERE, progress=True) == ["12 /opt/spark-ml/python/sklearn/__init__.py"]
    assert "UDFs get" not in notebook.errors


def test_an_image_gets_another_python_and_packages_for_it(notebook, cluster, tmp_path):
    options = ["--spark-image", cluster.plain_image, "--python-version", "3.12", "--python", notebook.python]
    pins = notebook.cli.json("image init ml --pip scikit-learn>=1.7", *options)["pins"]
    Mirrors().add_python("--no-deps", *pins)
    assert start_on(notebook, tmp_path / "ml", "with-python")["Python"]["executor"].startswith("3.12.")
    assert notebook.run(WHERE) == ["12 /opt/spark-ml/python/sklearn/__init__.py"]
