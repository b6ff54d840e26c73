"""Tab completion, by pressing Tab in the real shells."""

import json
import os
import pty
import re
import select
import subprocess

import pytest

from support.cli import BINARY

STARTUP = {
    "bash": ("bash --norc --noprofile -i", "source <(spark-on-k8s completion bash)"),
    "zsh": ("zsh -f -i", "autoload compinit; compinit -u -D; source <(spark-on-k8s completion zsh)"),
    "zsh-autoload": (
        "zsh -f -i",
        "spark-on-k8s completion zsh >_spark-on-k8s; fpath+=($PWD); autoload compinit; compinit -u -D",
    ),
    "fish": ("fish --no-config -i", "spark-on-k8s completion fish | source"),
}
CONTEXTS = ["arn:aws:eks:prod", "staging", "z$(touch planted)"]


def write_kubeconfig(path):
    kubeconfig = {
        "current-context": "staging",
        "clusters": [{"name": "one", "cluster": {"server": "http://127.0.0.1:1"}}],
        "contexts": [{"name": name, "context": {"cluster": "one"}} for name in CONTEXTS],
    }
    path.write_text(json.dumps(kubeconfig))
    return path


class Shell:
    def __init__(self, name, home):
        command, setup = STARTUP[name]
        # It answers a completion script as the product does, and otherwise shows what it was given.
        (home / "bin").mkdir()
        (home / "bin/spark-on-k8s").write_text(
            f'#!/bin/sh\ncase "$1 $#" in __complete*|"completion 2") exec "{BINARY}" "$@";; esac\n'
            'IFS="|"; echo "GOT<$*>"\n'
        )
        (home / "bin/spark-on-k8s").chmod(0o755)
        self.terminal, far_end = pty.openpty()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command.split()],
            stdin=far_end,
            stdout=far_end,
            stderr=far_end,
            cwd=home,
            env={"HOME": str(home), "PATH": f"{home}/bin:{os.environ['PATH']}", "TERM": "vt100"},
        )
        os.close(far_end)
        self.type(f"{setup}; spark-on-k8s ready")

    def type(self, keys):
        """The arguments that the program receives after these keys and Enter."""
        os.write(self.terminal, f"{keys}\r".encode())
        screen = b""
        while not (found := re.search(rb"GOT<(.*)>\r\n", screen)):
            assert select.select([self.terminal], [], [], 60)[0], screen
            screen += os.read(self.terminal, 65536)
        return found[1].decode().split("|")


@pytest.fixture(scope="module", params=STARTUP)
def shell(request, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    write_kubeconfig(home / "clusters.yaml")
    (home / "my server.yaml").touch()
    (home / "receipts").mkdir()
    (home / "receipts/one.json").touch()
    started = Shell(request.param, home)
    yield started
    started.process.kill()
    started.process.wait()
    os.close(started.terminal)
    assert not (home / "planted").exists()


@pytest.mark.parametrize(
    ("keys", "last_words"),
    [
        ("conn\tse\tcr\t--receipt-f\t", ["connect", "server", "create", "--receipt-file"]),
        ("connect up -o j\t", ["-o", "json"]),
        ("connect up --access=o\t", ["--access=open"]),
        ("connect up --conf a=b:c --image-pull-policy N\t", ["--image-pull-policy", "Never"]),
        ("connect up --file my\t", ["--file", "my server.yaml"]),
        ("connect up --file=clu\t", ["--file=clusters.yaml"]),
        ("connect server wait rec\to\t", ["wait", "receipts/one.json"]),
        ("connect up --image clu\t", ["--image", "clu"]),
        ("connect sql x 'SELECT 1 -- one' --format c\t", ["--format", "csv"]),
        ("connect up --kubeconfig ~/clusters.yaml --context st\t", ["--context", "staging"]),
        ("connect up --kubeconfig clusters.yaml --context arn:a\t", ["--context", "arn:aws:eks:prod"]),
        ("connect up --kubeconfig=clusters.yaml --context=arn:a\t", ["--context=arn:aws:eks:prod"]),
        ("connect up --kubeconfig clusters.yaml --context z\t", ["--context", "z"]),
        ("connect run -- cat --repl\t", ["--repl"]),
    ],
)
def test_tab(shell, keys, last_words):
    assert shell.type(f"spark-on-k8s {keys}")[-len(last_words) :] == last_words


def candidates(cli, *words, **options):
    return [line.split("\t")[0] for line in cli("__complete --", *words, **options).stdout.splitlines()]


def command_paths(cli):
    return re.findall(r"^  ([a-z]+(?: [a-z-]+)*)  ", cli("--help").stdout, re.MULTILINE)


def test_every_command_and_flag_in_the_help_is_offered(offline):
    paths = command_paths(offline)
    assert "connect server create" in paths
    for path in paths:
        *group, last = path.split()
        assert last in candidates(offline, *group, "")
        flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)", offline(f"{path} --help").stdout, re.MULTILINE)
        assert candidates(offline, *group, last, "--") == ["--help", *flags]
    assert candidates(offline, "_") == []


@pytest.mark.parametrize("flag", ["--access", "--connector", "--image-pull-policy", "--output", "--format"])
def test_the_values_offered_are_those_accepted(offline, flag):
    command = "connect sql x SELECT" if flag == "--format" else "connect server plan --image spark"
    refusal = offline(command, flag, "other", code=2).stderr
    accepted = re.split(r", | or ", re.search(r"must be (?:one of )?(.*)", refusal)[1])
    assert sorted(candidates(offline, *command.split(), flag, "")) == sorted(accepted)


def test_a_broken_kubeconfig_offers_nothing(offline, tmp_path):
    (tmp_path / "broken").write_text("{")
    done = offline("__complete -- connect down --kubeconfig broken", "")
    assert (done.stdout, done.stderr) == ("", "")


def test_an_unknown_shell_is_refused(offline):
    assert "must be one of bash, zsh, fish" in offline("completion tcsh", code=2).stderr


def test_the_names_of_servers_are_offered(cli, cluster, namespace):
    cli("connect up analysis --timeout 5 -n", namespace, *cluster.unplaced, code=5)
    assert candidates(cli, "connect", "down", "-n", namespace, "") == ["analysis"]
    assert candidates(cli, "connect", "server", "logs", f"--namespace={namespace}", "a") == [
        "analysis",
        ":files",
    ]
    assert candidates(cli, "connect", "down", "-n", "elsewhere", "") == []


def test_the_manual_is_valid_and_has_every_command_flag_and_example(offline):
    page = offline("man").stdout

    def mandoc(*options):
        return subprocess.run(["mandoc", *options], input=page, capture_output=True, text=True).stdout

    # The page has no date, so that every build of a release gives the same one.
    assert [line for line in mandoc("-Tlint", "-Wwarning").splitlines() if "missing date" not in line] == []
    text = re.sub(".\b", "", mandoc("-Tascii", "-Owidth=1000"))
    sections = dict(re.findall(r"^   (\S.*)\n((?:(?:    .*)?\n)*)", text, re.MULTILINE))
    assert list(sections) == command_paths(offline)
    for path, section in sections.items():
        help_text = offline(f"{path} --help").stdout
        for piece in re.findall(r"^  (?:-\w, )?(--[\w-]+|spark-on-k8s .*)", help_text, re.MULTILINE):
            assert piece in section
