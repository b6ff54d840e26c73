"""defaults.yaml and --properties-file, seen through `plan`."""

import json

import pytest

PROPERTIES = r"""# from the old cluster
spark.master                   yarn
spark.executor.memory          4g
spark.driver.memory:2048
spark.dynamicAllocation.enabled=true
spark.dynamicAllocation.maxExecutors = 7
spark.dynamicAllocation.executorIdleTimeout 2min
spark.kubernetes.container.image spark:4
spark.kubernetes.node.selector.example.com/pool fast
! another comment \
spark.sql.session.timeZone     Europe/\
                               Oslo@
spark.odd.value a=b # not a comment \u00e9 C:\\x
hive.exec.parallel true
""".replace("@", "  ")


def settings(offline, *options, **more):
    done = offline("connect server plan --output json", *options, **more)
    return done.json["settings"] | done.json["pod_settings"], done.stderr


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_properties_are_read_as_spark_reads_them(offline, ending):
    (offline.home / "spark.conf").write_bytes(PROPERTIES.replace("\n", ending).encode("utf-8-sig"))
    seen, notes = settings(offline, "--properties-file", "spark.conf", "--driver-memory", "3g")
    assert (seen["executor_resources"]["memory"], seen["driver_resources"]["memory"], seen["image"]) == (
        4096,
        3072,
        "spark:4",
    )
    assert [seen["executor_instances"][key] for key in ("min", "max", "idle_timeout")] == [0, 7, 120]
    assert seen["driver_node_selector"] == seen["executor_node_selector"] == {"example.com/pool": "fast"}
    assert seen["spark_conf"] == {
        "spark.sql.session.timeZone": "Europe/Oslo",
        "spark.odd.value": "a=b # not a comment é C:\\x",
    }
    assert "left out: hive.exec.parallel, spark.master" in notes


@pytest.mark.parametrize(
    ("line", "cause"),
    [("spark.executor.memory lots", "must be a size"), (r"spark.a C:\users", "four digits")],
)
def test_a_bad_property_is_refused_with_its_line(offline, line, cause):
    (offline.home / "spark.conf").write_text(f"# first\n{line}\n")
    message = offline("connect server plan --image spark:4 --properties-file spark.conf", code=2).stderr
    assert "spark.conf:2" in message and cause in message


def test_defaults_lie_below_files_and_flags_and_may_differ_by_context(offline):
    contexts = [{"name": name, "context": {"cluster": "c"}} for name in ("work", "home")]
    (offline.home / "kube").write_text(json.dumps({"current-context": "work", "contexts": contexts}))
    offline.env["KUBECONFIG"] = str(offline.home / "kube")
    (offline.home / "defaults.yaml").write_text("image: in-the-working-folder")
    assert "--image is required" in offline("connect server plan", code=2).stderr

    file = offline.home / ".config/spark-on-k8s/defaults.yaml"
    file.parent.mkdir(parents=True)
    file.write_text(
        "image: usual\nport: 15003\nexecutor_instances: {max: 3}\ncontexts:\n  work:\n    image: works\n"
    )
    seen, notes = settings(offline)
    assert (seen["image"], seen["executor_instances"]["max"]) == ("works", 3) and str(file) in notes
    (offline.home / "server.yaml").write_text("port: 15004")
    seen, _ = settings(offline, "--context", "home", "--file", "server.yaml", "--executors", "9")
    assert (seen["image"], seen["port"], seen["executor_instances"]["max"]) == ("usual", 15004, None)

    file.write_text("contexts:\n  home:\n    imagee: x\n")
    assert "defaults.yaml:3: imagee is no server option" in offline("connect server plan", code=2).stderr


@pytest.mark.parametrize(
    ("lines", "remedy"),
    [
        (
            "spark.eventLog.enabled true\nspark.eventLog.dir /home/someone/events",
            "along with spark.eventLog.enabled",
        ),
        ("spark.eventLog.enabled TRUE\nspark.eventLog.dir file:///var/log/spark", "--volume"),
        ("spark.local.dir /mnt/ssd, /mnt/other", '"/mnt/ssd"'),
        ("spark.files HOME/spark.conf", "spark.addArtifact"),
        ("spark.jars s3a://bucket/a.jar,HOME/spark.conf", "--jar"),
        ("spark.jars.packages com.example:reader_2.12:1.0", "whose name has _2.13"),
        ("spark.jars.packages io.delta:delta-spark_2.12:3.2.0", "no release for Spark 4.3"),
        ("spark.jars.packages graphframes:graphframes:0.8.4-spark3.5-s_2.12", "older Scala"),
        ("spark.jars.packages org.apache.spark:spark-avro_2.13:3.5.1", "spark-avro_2.13:4.3.0"),
    ],
)
def test_a_setting_that_cannot_work_in_a_pod_is_refused_before_any_request(offline, lines, remedy):
    (offline.home / "spark.conf").write_text(lines.replace("HOME", str(offline.home)))
    for command in ("plan", "create"):
        refused = offline(
            f"connect server {command} --image spark:4.3.0 --properties-file spark.conf", code=2
        )
        assert remedy in refused.stderr


@pytest.mark.parametrize(
    "lines",
    [
        "spark.eventLog.dir /home/someone/events",
        "spark.eventLog.enabled true\nspark.eventLog.dir /data/events",
        "spark.eventLog.enabled true\nspark.eventLog.dir s3a://bucket/events",
        "spark.local.dir /mnt/ssd,/var/tmp/spark",
        "spark.jars /home/someone/in-the-image.jar",
        "spark.jars.packages com.example:reader_2.13:2.12.0",
    ],
)
def test_its_twin_that_can_work_is_taken(offline, lines):
    (offline.home / "spark.conf").write_text(lines)
    seen, _ = settings(
        offline, "--image", "spark:4.3.0", "--volume", "c:/data", "--properties-file", "spark.conf"
    )
    assert seen["spark_conf"] == dict(line.split() for line in lines.splitlines())


def test_on_another_image_only_a_folder_of_this_machines_is_refused(offline):
    plan = "connect server plan --image example.com/ours:1 --conf"
    offline(plan, "spark.jars.ivy=/srv/ivy")
    assert "cannot write to that folder" in offline(plan, f"spark.jars.ivy={offline.home}", code=2).stderr
