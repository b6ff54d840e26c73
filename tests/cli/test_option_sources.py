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


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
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
