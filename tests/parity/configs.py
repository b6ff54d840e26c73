"""Kubeconfigs and login plugins."""

import base64
import json
from datetime import datetime, timedelta, timezone

V1 = "client.authentication.k8s.io/v1"
V1BETA1 = "client.authentication.k8s.io/v1beta1"


def b64(text):
    return base64.b64encode(text.encode()).decode()


def jwt(**claims):
    return ".".join(
        base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in ({}, claims, "x")
    )


def kubeconfig(cluster=None, user=None, context=None, name="main", current=True):
    """Has those of the three entries that are given, less any field that is None."""
    config = {"apiVersion": "v1", "kind": "Config"} | ({"current-context": name} if current else {})
    if context is not None:
        context = {"cluster": name, "user": name, **context}
    for kind, fields in {"cluster": cluster, "user": user, "context": context}.items():
        if fields is not None:
            config[f"{kind}s"] = [{"name": name, kind: {k: v for k, v in fields.items() if v is not None}}]
    return config


def oidc(token):
    settings = {"idp-issuer-url": "https://issuer.invalid", "client-id": "kubernetes", "id-token": token}
    return {"auth-provider": {"name": "oidc", "config": settings}}


def credential(version=V1, seconds=None, **status):
    if seconds is not None:
        # Not in UTC, and with a fraction, as plugins that are not written in Go print it.
        expiry = datetime.now(timezone(timedelta(hours=-7))) + timedelta(seconds=seconds)
        status["expirationTimestamp"] = expiry.isoformat()
    return {"apiVersion": version, "kind": "ExecCredential", "status": status}


def replace(path, text):
    """As the kubelet does it: a reader sees the old text or the new."""
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").replace(path)


class Plugin:
    """A login plugin that runs the shell code `first`, notes the call, and prints its current answer."""

    def __init__(self, folder, first="", **status):
        self.path = folder / "login"
        self.path.write_text(
            f'#!/bin/sh\n{first}\nprintf "%s\\n" "$KUBERNETES_EXEC_INFO" >>"$0.calls"\n/bin/cat "$0.answer"\n'
        )
        self.path.chmod(0o755)
        self.path.with_suffix(".calls").touch()
        self.answer(**status)

    def answer(self, **status):
        replace(self.path.with_suffix(".answer"), json.dumps(credential(**status)))

    def user(self, **fields):
        return {"exec": {"apiVersion": V1, "command": str(self.path), "interactiveMode": "Never", **fields}}

    @property
    def calls(self):
        return [json.loads(line) for line in self.path.with_suffix(".calls").read_text().splitlines() if line]
