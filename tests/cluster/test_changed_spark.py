"""Stands in for a future Spark: a changed copy of one of today's files comes first on the class path."""

import zipfile
from pathlib import Path

import pytest

from support.notebook import Notebook


@pytest.fixture
def up_with_changed(cli, cluster, namespace):
    def up(jar, name, old, new, code):
        (path,) = Path(cluster.python).parents[1].glob(f"lib/*/site-packages/pyspark/jars/{jar}_2.13-*.jar")
        with zipfile.ZipFile(path) as archive, namespace.shared_claim("changed") as folder:
            (entry,) = [each for each in archive.namelist() if Path(each).name == name]
            copy = Path(archive.extract(entry, folder))
            assert old in copy.read_bytes()
            copy.write_bytes(copy.read_bytes().replace(old, new))
            first = ["--volume", "changed:/changed:ro", "--conf", "spark.driver.extraClassPath=/changed"]
            return Notebook(cli, namespace).up(*cluster.plain, *first, code=code)

    return up


def test_a_renamed_member_that_the_write_guard_needs_stops_up(up_with_changed):
    failed = up_with_changed("spark-sql", "FileStreamSink.class", b"\0\4path", b"\0\4road", code=1)
    (finding,) = [each for each in failed["findings"] if each["code"] == "capability_missing"]
    assert "the write guard" in str(finding) and "FileStreamSink.path" in str(finding)


@pytest.mark.slow
def test_a_renamed_member_that_protects_no_data_is_a_warning(up_with_changed):
    made = up_with_changed("spark-core", "PythonWorkerFactory.class", b"idleWorkers", b"lazyWorkers", code=0)
    (warning,) = made["warnings"]
    assert warning["code"] == "capability_missing" and "Python workers" in warning["message"]


@pytest.mark.slow
def test_a_newer_spark_gets_one_line(up_with_changed, cluster):
    version = f"version={cluster.spark_version}".encode()
    name = "spark-version-info.properties"
    made = up_with_changed("spark-common-utils", name, version, b"version=4.99.0", code=0)
    (warning,) = made["warnings"]
    assert warning["code"] == "spark_untested" and "Spark 4.99 " in warning["message"]
