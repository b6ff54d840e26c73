"""In a session from the SDK, paths mean the notebook's machine."""

import gzip
import os
from pathlib import Path

import pytest
from pyspark.errors import AnalysisException

import spark_on_k8s


def rows(frame):
    return sorted(tuple(row) for row in frame.collect())


def files(folder="."):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_pysparks_own_examples(server):
    lines = server.notebook.run("""
        import doctest
        from pyspark.sql.connect import readwriter
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.IGNORE_EXCEPTION_DETAIL
        print(*doctest.testmod(readwriter, globs={**vars(readwriter), "spark": spark}, optionflags=flags))
    """)
    failed, tried = map(int, lines[-1].split())
    assert failed == 0, "\n".join(line for line in lines if "\tat " not in line)
    assert tried >= 80


def test_reads_take_files_folders_lists_and_globs_and_see_edits(spark, tmp_path):
    Path("in put/year=1").mkdir(parents=True)
    Path("in put/year=1/a%20é.csv").write_text("1\n")
    Path("in put/year=1/b.csv.gz").write_bytes(gzip.compress(b"2\n"))
    Path("c.csv").write_text("3\n")
    assert rows(spark.read.csv("in put")) == [("1", 1), ("2", 1)]
    assert rows(spark.read.csv(["c.csv", f"file://{tmp_path}/in put/*/*.{{gz,zip}}"])) == [("2",), ("3",)]
    assert rows(spark.read.option("basePath", "in put").csv("in put/year=1/b.csv.gz")) == [("2", 1)]
    assert rows(spark.read.format("csv").option("PATH", "c.csv").load()) == [("3",)]
    Path("c.csv").write_text("4\n")
    assert rows(spark.sql("SELECT *, ' FROM csv.`c.csv`' FROM csv.`c.csv`")) == [("4", " FROM csv.`c.csv`")]


def test_a_temporary_view_may_read_a_file_and_a_lasting_one_may_not(spark):
    Path("it's").mkdir()
    os.chdir("it's")
    Path("a.csv").write_text("n\n1\n")
    spark.sql("CREATE TEMP VIEW v USING com.databricks.spark.csv OPTIONS (header true, path 'a.csv')")
    assert rows(spark.table("v")) == [("1",)]
    with pytest.raises(spark_on_k8s.ConnectError, match="a lasting view"):
        spark.sql("CREATE VIEW w AS SELECT * FROM csv.`a.csv`")


def test_a_content_is_uploaded_once(spark, server):
    def stored_bytes():
        command = ["exec", f"{server.app_id}-driver", "--", "du", "-sk", "/var/spark-on-k8s/files"]
        return int(server.namespace.kubectl(*command).split()[0]) << 10

    Path("big").write_bytes(os.urandom(20 << 20))
    Path("small").write_text("x")
    assert spark.read.format("binaryFile").load("big").count() == 1
    before = stored_bytes()
    assert spark.read.format("binaryFile").load(["big", "small"]).count() == 2
    assert stored_bytes() - before < 1 << 20


def test_a_path_in_the_image_is_read_there_and_one_that_is_nowhere_says_so(spark):
    assert not Path("/opt/spark").exists()
    assert spark.read.format("binaryFile").load("/opt/spark/bin/spark-submit").count() == 1
    with pytest.raises(AnalysisException, match="looks on your machine first"):
        spark.read.csv("absent.csv").count()


def test_modes_and_partitions(spark):
    def write(mode, start, **options):
        frame = spark.range(start, start + 2).selectExpr("id", "id % 10 AS p")
        frame.write.options(**options).mode(mode).partitionBy("p").parquet("new/out")
        return [row[0] for row in rows(spark.read.parquet("new/out"))]

    assert write("error", 0) == [0, 1]
    with pytest.raises(AnalysisException, match="PATH_ALREADY_EXISTS"):
        write("error", 10)
    assert write("ignore", 10) == [0, 1]
    assert write("append", 11) == [0, 1, 11, 12]
    assert write("overwrite", 22, partitionOverwriteMode="dynamic") == [0, 1, 11, 22, 23]
    assert write("overwrite", 30) == [30, 31]
    assert sorted(os.listdir("new/out")) == ["_SUCCESS", "p=0", "p=1"]
    assert os.listdir("new") == ["out"]


def test_a_failed_write_changes_nothing(spark):
    spark.range(3).write.json("out")
    before = files()
    failing = spark.range(0, 4, 1, 4).selectExpr("if(id = 3, raise_error('meant'), id) AS id")
    with pytest.raises(Exception, match="meant"):
        failing.write.mode("overwrite").json("out")
    assert files() == before
    assert os.listdir() == ["out"]


def test_overwrite_spares_what_spark_did_not_write(spark):
    spark.range(3).write.csv("out")
    Path("out/part-20240101.csv").write_text("mine")
    before = files()
    for target in ("out", "out/part-20240101.csv", "."):
        with pytest.raises(spark_on_k8s.ConnectServerError, match="would not have written"):
            spark.range(1).write.mode("overwrite").csv(target)
    assert files() == before


def test_partition_values_stay_inside_the_folder(spark):
    values = ["../../up", "/abs", "a\\b", "é *?", ".."]
    frame = spark.createDataFrame(list(enumerate(values)), "id int, p string")
    frame.write.partitionBy("p").json("deep/out")
    assert all(path.startswith("deep/out/") for path in files())
    assert rows(spark.read.json("deep/out")) == list(enumerate(values))


def test_a_pipeline_is_saved_and_loaded(spark):
    from pyspark.ml import Pipeline, PipelineModel
    from pyspark.ml.feature import StringIndexer

    frame = spark.createDataFrame([("b",), ("b",), ("a",)], "s string")
    model = Pipeline(stages=[StringIndexer(inputCol="s", outputCol="n")]).fit(frame)
    model.save("model")
    with pytest.raises(AnalysisException, match="already exists"):
        model.save("model")
    model.write().overwrite().save("model")
    assert sorted(os.listdir("model")) == ["metadata", "stages"]
    assert rows(PipelineModel.load("model").transform(frame).distinct()) == [("a", 1), ("b", 0)]


def test_a_stream_cannot_use_the_notebooks_files(spark):
    Path("in").mkdir()
    with pytest.raises(spark_on_k8s.ConnectServerError, match="a stream cannot read the notebook's files"):
        spark.readStream.text("in/*.txt")
    with pytest.raises(Exception, match="Write to disk:/PATH"):
        spark.readStream.format("rate").load().writeStream.option("checkpointLocation", "disk:/ck").start(
            "out"
        )


def test_too_much_is_refused_at_once(spark, server):
    with open("huge.csv", "wb") as sparse:
        sparse.truncate(3 << 30)
    with pytest.raises(spark_on_k8s.ConnectServerError, match=r"(?s)(?=.*object store)(?=.*max_transfer)"):
        spark.read.csv("huge.csv")
    assert spark_on_k8s.session("a", namespace=server.namespace.name, max_transfer="1m") is spark
    with pytest.raises(Exception, match="raise max_transfer"):
        spark.range(500_000).write.csv("out")
    assert os.listdir() == ["huge.csv"]


def test_checkpoints_work_and_results_are_not_kept_in_scratch(spark):
    assert spark.range(5).checkpoint().count() == 5
    with pytest.raises(Exception, match="scratch"):
        spark.range(5).write.parquet("scratch:/result")


@pytest.mark.parametrize(
    ("read", "option"),
    [
        (lambda reader: reader.parquet("s3a://bucket/key"), r'connectors=\["s3"\]'),
        (lambda reader: reader.parquet("gs://bucket/key"), r'connectors=\["gcs"\]'),
        (lambda reader: reader.parquet("abfss://a@b.invalid/key"), r'connectors=\["azure"\]'),
        (lambda reader: reader.format("delta").load("disk:/t"), r'connectors=\["delta"\]'),
        (lambda reader: reader.jdbc("jdbc:postgresql://127.0.0.1/d", "t"), r'connectors=\["postgres"\]'),
    ],
)
def test_a_missing_class_names_its_option(spark, read, option):
    with pytest.raises(Exception, match=option):
        read(spark.read).count()
