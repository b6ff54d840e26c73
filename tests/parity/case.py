"""How a row of the table is written, and turned into files."""

import json
from dataclasses import dataclass, field
from string import Template

import yaml

from parity.configs import V1, kubeconfig

CLUSTER = {"server": "https://$API", "certificate-authority-data": "$CA_DATA"}
NO_CA = {"certificate-authority-data": None}
TOKEN = {"token": "$TOKEN"}
MAIN, OTHER = {"namespace": "$MAIN"}, {"namespace": "$OTHER"}


@dataclass
class Case:
    """One setup, and what both programs must make of it.

    It differs by `cluster`, `user` and `context` from a kubeconfig that logs in with a token, and which
    KUBECONFIG names. With `error`, both must fail, and the binary must say that.
    """

    name: str
    identity: str = "$ROBOT"
    namespace: str = "$MAIN"
    error: str = ""
    via: str = ""  # the proxy that must be used; no other may be
    streams: bool = False  # also carries a watch, a log and a query
    cluster: dict = field(default_factory=dict)
    user: dict = field(default_factory=lambda: TOKEN)
    context: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    env: dict = field(default_factory=dict)
    arguments: tuple = ()

    def write(self, home, values):
        """Writes the files, and returns the environment."""

        def fill(value):
            if isinstance(value, dict):
                return {key: fill(part) for key, part in value.items()}
            if isinstance(value, list):
                return [fill(part) for part in value]
            return Template(value).safe_substitute(values, HOME=home) if isinstance(value, str) else value

        main = kubeconfig(CLUSTER | self.cluster, self.user, MAIN | self.context)
        for name, content in fill({"kube/config": main, **self.files}).items():
            path = home / name
            path.parent.mkdir(parents=True, exist_ok=True)
            dump = json.dumps if name.endswith(".json") else yaml.safe_dump
            path.write_text(content if isinstance(content, str) else dump(content))
            path.chmod(0o700)
        env = {"HOME": "$HOME", "PATH": "$HOME/bin", "KUBECONFIG": "$HOME/kube/config", **self.env}
        return {name: value for name, value in fill(env).items() if value is not None}


def pair(name):
    return {"client-certificate-data": f"${name}_CRT_DATA", "client-key-data": f"${name}_KEY_DATA"}


def listed(*files, **more):
    """Arguments for a KUBECONFIG list of these files."""
    names = [f"list/{number}" for number in range(len(files))]
    return {
        "files": {name: file for name, file in zip(names, files, strict=True) if file is not None} | more,
        "env": {"KUBECONFIG": ":".join(names)},
    }


def plugin(answer, first="", at="bin/login", user=None, **fields):
    """Arguments for a login plugin that runs the shell code `first`, and prints `answer`."""
    settings = {"apiVersion": V1, "command": "login", "interactiveMode": "Never", **fields}
    return {
        "user": {"exec": {k: v for k, v in settings.items() if v is not None}, **(user or {})},
        "files": {at: f"#!/bin/sh\n{first}\n/bin/cat $HOME/answer.json\n", "answer.json": answer},
    }
