"""Files as editors, Windows and hands leave them read like clean ones, or are refused with the cause."""

import codecs
import json
import shutil
from pathlib import Path

import pytest
import yaml

SAMPLES = Path(__file__).parent / "samples"
PLAN = ["connect server plan", "--image", "spark"]


# Each gives what the binary understood of the file. Nothing listens at the samples' loopback ports.
def server_file(cli, path, code=0):
    return cli("connect server plan -o json --file", path, code=code)


def pod_patch(cli, path, code=0):
    return cli(*PLAN, "-o", "json", "-n", "x", "--executor-pod-patch", path, code=code)


def kubeconfig(cli, path, code=0):
    return cli(*PLAN, "-o", "json", "--kubeconfig", path, code=code)


def receipt(cli, path, code=1):
    return cli("connect server status -o json --kubeconfig", SAMPLES / "kubeconfig.yaml", path, code=code)


def profiles(cli, path, code=1):
    return cli("connect check -o json", path, code=code)


KINDS = {
    "server.yaml": (server_file, lambda document: document["settings"]["env"]["CITY"] == "Zürich"),
    "patch.yaml": (
        pod_patch,
        lambda document: document["executor_template"]["spec"]["priorityClassName"] == "batch",
    ),
    "kubeconfig.yaml": (kubeconfig, lambda document: document["namespace"] == "analytics"),
    "receipt.json": (receipt, lambda document: document["server"]["port"] == 15002),
    "profiles.toml": (profiles, lambda document: document["endpoint"] == "sc://127.0.0.1:1"),
}
each_kind = pytest.mark.parametrize("name", KINDS)


def saved(cli, name, content):
    path = cli.home / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def sample(name):
    return (SAMPLES / name).read_text("utf-8")


def refusal(cli, name, content):
    result = KINDS[name][0](cli, saved(cli, name, content), code=2)
    assert result.stdout == ""
    return result.stderr.replace(f"{cli.home}/", "")


@each_kind
def test_line_endings_a_bom_and_comments_change_nothing(offline, name):
    read, is_right = KINDS[name]
    text = sample(name)

    def understood(content):
        return read(offline, saved(offline, name, content)).json | {"error": None}

    clean = understood(text)
    assert is_right(clean)
    for form in [
        text.replace("\n", "\r\n"),
        "\ufeff" + text.rstrip(),
        "\ufeff# Ours: don't touch\r\n\r\n" + text.replace("\n", "  # why\r\n"),
        text.replace("\n", " \t\n\n"),
    ]:
        assert understood(form) == clean


@each_kind
def test_utf16_is_refused_by_name(offline, name):
    message = refusal(offline, name, codecs.BOM_UTF16_LE + sample(name).encode("utf-16-le"))
    assert name in message and "UTF-16" in message and "save it as UTF-8" in message


def test_a_legacy_encoding_is_refused_and_not_guessed(offline):
    assert "is not UTF-8" in refusal(offline, "server.yaml", sample("server.yaml").encode("cp1252"))


def test_anchors_merges_and_json_read_like_plain_yaml(offline):
    plain = {"image": "spark", "env": {"A": "😀"}}
    plain |= {
        "driver_resources": {"cpu": 2, "memory": "4g"},
        "executor_resources": {"cpu": 2, "memory": "8g"},
    }
    anchored = """
        x-size: &size {cpu: 2, memory: 4g}
        image: spark
        env: {A: 😀}
        driver_resources: *size
        executor_resources:
          <<: *size
          memory: 8g
    """
    forms = [
        anchored,
        yaml.safe_dump(plain),
        json.dumps(plain, indent="\t"),
        json.dumps(plain, separators=",:"),
    ]
    first, *others = [server_file(offline, saved(offline, "s", form)).json for form in forms]
    assert first["settings"]["executor_resources"]["memory"] == 8192
    assert others == [first] * 3


def test_a_kubeconfig_may_use_anchors(offline):
    text = sample("kubeconfig.yaml").replace("current-context: work", "current-context: &name work")
    text = text.replace("name: work", "name: *name")
    assert kubeconfig(offline, saved(offline, "k", text)).json["namespace"] == "analytics"


def test_values_stay_as_typed_on_the_way_in_and_out(offline):
    typed = ["on", "No", "y", "007", "0o7", "1.10", "1e3", "1_000", "0x1F", "1:30", "2024-01-02", ".inf", "5"]
    typed += ["true", "True", "=", "<<"]
    variables = {f"V{number}": text for number, text in enumerate(typed)}
    lines = "".join(f"  {name}: {text}\n" for name, text in variables.items())
    path = saved(offline, "s", f"image: spark\nlabels: {{on: 1.10}}\nenv:\n{lines}")
    printed = yaml.safe_load(offline("connect server plan --file", path, "--env", "N=null").stdout)
    pod = printed["plan"]["resources"][0]
    found = {variable["name"]: variable.get("value") for variable in pod["spec"]["containers"][0]["env"]}
    assert found.items() >= (variables | {"N": "null"}).items()
    assert pod["metadata"]["labels"]["on"] == "1.10"


def test_a_pod_patch_gets_the_types_of_a_pod(offline):
    patch = """
        metadata: {labels: {version: 2, mode: 0400}}
        spec:
          enableServiceLinks: False
          initContainers: [{name: a, image: a, args: [5, on], env: [{name: A, value: true}]}]
          volumes: [{name: a, configMap: {name: a, optional: yes, defaultMode: 0400, items: [{mode: 0o17}]}}]
    """
    pod = pod_patch(offline, saved(offline, "p", patch)).json["executor_template"]
    assert pod["metadata"]["labels"].items() >= {"version": "2", "mode": "0400"}.items()
    assert pod["spec"]["enableServiceLinks"] is False
    (container,) = pod["spec"]["initContainers"]
    assert (container["args"], container["env"][0]["value"]) == (["5", "on"], "true")
    (volume,) = [volume["configMap"] for volume in pod["spec"]["volumes"] if volume["name"] == "a"]
    assert volume == {"name": "a", "optional": True, "defaultMode": 0o400, "items": [{"mode": 0o17}]}
    assert "hostNetwork" in refusal(offline, "patch.yaml", "spec: {hostNetwork: True}")


@pytest.mark.parametrize(
    ("name", "right", "wrong", "expected"),
    [
        ("server.yaml", "memory: 4g", "memory: lots", 'server.yaml:8: driver_resources.memory "lots": must'),
        ("server.yaml", "max: 8", "maxx: 8", "server.yaml:11: executor_instances.maxx is no server option"),
        ("server.yaml", "data:/data:ro", "data", 'server.yaml:21: volumes "data": must be'),
        ("server.yaml", "Zürich", r'"a\0b"', r'server.yaml:16: env "CITY=a\x00b": is not UTF-8'),
        ("server.yaml", "Zürich", "", 'server.yaml:16: env "CITY=": has no value'),
        ("server.yaml", '"1.10"', '"1.10', "quoted scalar that starts on line 17"),
        ("server.yaml", "app_name", "image", "server.yaml:3: the key image appears twice"),
        ("patch.yaml", "  priorityClassName", "\tpriorityClassName", "line 5 has a tab"),
        ("receipt.json", "15002", "0", 'receipt.json:13: port "0" is not valid'),
        ("receipt.json", '"driver_uid"', '"driver_id"', "receipt.json:8: driver_id is no field of a receipt"),
        ("receipt.json", '"schema_version": 1', '"schema_version": 2', "upgrade spark-on-k8s"),
        ("receipt.json", "  }\n}", "", "not valid YAML"),
        ("receipt.json", '{\n  "schema', '// mine\n{\n  "schema', "line 1 has //"),
        ("profiles.toml", "false", '"false"', "profiles.toml:3: tls must be true or false"),
        ("profiles.toml", "user_id", "userid", "profiles.toml:4: userid is no profile key; did you mean"),
        ("profiles.toml", '"zoë"', '"zoë', "profiles.toml:4: not valid TOML"),
    ],
    ids=lambda value: value[:20],
)
def test_an_error_gives_the_file_the_line_and_the_key(offline, name, right, wrong, expected):
    assert expected in refusal(offline, name, sample(name).replace(right, wrong).replace("\n", "\r\n"))


def test_a_kubeconfig_error_gives_the_file_the_line_and_the_key(offline):
    path = saved(offline, "k", sample("kubeconfig.yaml").replace("http:", "ftp:"))
    assert f"{path}:7: server must start" in offline("connect server list --kubeconfig", path, code=2).stderr


def test_a_token_where_it_does_not_belong_is_not_echoed(offline):
    for name, content in [
        ("server.yaml", "token_from_secret: hunter2"),
        ("server.yaml", "env: {DB_PASSWORD: [hunter2]}"),
        ("server.yaml", f"warehouse: [https://me:hunter2{'x' * 5000}@host]"),
        ("profiles.toml", '[profiles.default]\nendpoint = "sc://host/;token=hunter2"'),
        ("profiles.toml", "[profiles.default]\ntoken = hunter2"),
    ]:
        assert "hunter2" not in refusal(offline, name, content)


def test_a_pod_patch_is_found_beside_the_server_file(offline):
    (offline.home / "team").mkdir()
    shutil.copy(SAMPLES / "patch.yaml", offline.home / "team")
    path = saved(offline, "team/server.yaml", "image: spark\nexecutor_pod_patch: patch.yaml")
    assert KINDS["patch.yaml"][1](server_file(offline, path).json)


def alias_bomb(level):
    return "x-0: &a0 {k: boom}\n" + "".join(f"x-{n}: &a{n} {level(f'*a{n - 1}')}\n" for n in range(1, 30))


LIMITS = {
    "endless-nesting": ("kubeconfig.yaml", lambda: "[" * (4 << 20), "limit of 64 levels"),
    "block-nesting": ("server.yaml", lambda: "- " * 400_000, "limit of 64 levels"),
    "alias-bomb": ("kubeconfig.yaml", lambda: alias_bomb(lambda a: f"[{', '.join([a] * 9)}]"), "aliases"),
    "merge-bomb": ("server.yaml", lambda: alias_bomb(lambda a: f"{{<<: [{', '.join([a] * 9)}]}}"), "aliases"),
    "long-alias": ("patch.yaml", lambda: f"- &a {'x' * 500_000}\n" + "- *a\n" * 50_000, "aliases"),
    "many-keys": ("receipt.json", lambda: json.dumps(dict.fromkeys(range(50_000), 1)), "10000 keys"),
    "many-entries": ("server.yaml", lambda: "packages:\n" + "- a:b:1\n" * 1001, "1000 entries"),
    "long-value": ("server.yaml", lambda: f"env: {{A: {'x' * 40_000}}}", "limit of 32 KiB"),
    "large-patch": ("patch.yaml", lambda: f"spec: {{a: {'x' * 70_000}}}", "limit of 64 KiB"),
    "large-file": ("server.yaml", lambda: "#" * ((1 << 20) + 1), "limit of 1 MiB"),
    "dotted-key": ("profiles.toml", lambda: "a." * 400_000 + "a = 1", "limit of 4096 dots"),
    "longest-dotted-key": ("profiles.toml", lambda: "a." * 4096 + "a = 1", "unexpected a"),
    "toml-nesting": ("profiles.toml", lambda: "a = " + "[" * 500_000, "nested value depth"),
    "toml-dotted-nesting": (
        "profiles.toml",
        lambda: "a = [\n" + ("{" + "a." * 250 + "a = [\n") * 120 + "]}" * 120 + "]",
        "limit of 4096 dots",
    ),
}


@pytest.mark.parametrize("case", LIMITS)
def test_input_past_a_limit_is_refused(offline, case):
    name, content, expected = LIMITS[case]
    message = refusal(offline, name, content())
    assert expected in message and len(message) < 1000


@each_kind
def test_an_endless_file_is_refused(offline, name):
    assert "over the limit" in KINDS[name][0](offline, "/dev/zero", code=2).stderr


def test_a_kubeconfig_of_a_thousand_clusters_is_within_the_limits(offline):
    config = yaml.safe_load(sample("kubeconfig.yaml"))
    cluster = {"server": "https://127.0.0.1:1", "certificate-authority-data": "QUJD" * 1500}
    config["clusters"] += [{"name": f"c{number}", "cluster": cluster} for number in range(1000)]
    assert kubeconfig(offline, saved(offline, "k", json.dumps(config))).json["namespace"] == "analytics"
