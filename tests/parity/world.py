"""The identities, namespaces and routes that the table's kubeconfigs refer to."""

import contextlib
import os
import secrets
import ssl
import subprocess
from urllib.parse import quote

from parity.configs import b64
from parity.network import (
    Anonymous,
    Gateway,
    Relay,
    certificate,
    daemon,
    microsocks,
    tinyproxy,
    unused_socket,
)
from support.cluster import Namespace

LEAF = "basicConstraints=CA:FALSE"
PREFIX = "/k8s/clusters/c-m-4x7"


def under_prefix(exchange):
    """As Rancher serves a cluster."""
    if exchange.path.startswith(PREFIX + "/"):
        exchange.path = exchange.path.removeprefix(PREFIX)
    else:
        exchange.reply(404, b"no such cluster")


class World(contextlib.ExitStack):
    """`values` fills the table's $NAMES. `routes` count the connections to each proxy."""

    def __init__(self, cluster, folder):
        super().__init__()
        self.cluster, self.folder = cluster, folder
        self.values, self.routes = {}, {}
        self.issuer = cluster.home / "run/ca"

    def build(self):
        self.main, self.other = (self.enter_context(Namespace(self.cluster, False)) for _ in range(2))
        self.values |= {"MAIN": self.main.name, "OTHER": self.other.name}
        self._add_identities()
        self._add_routes()
        for namespace in (self.main, self.other):
            self.admit(namespace)
            self.cluster.admin("connect server create --timeout=2m -n", namespace, *self.cluster.unplaced)

    def admit(self, namespace):
        users = [word for name in ("ALICE", "ROBOT") for word in ("--user", self.values[name])]
        self.cluster.admin(
            "namespace setup --timeout=2m --user user -n", namespace, *users, "--group", self.values["TEAM"]
        )

    def kubectl(self, *arguments, env, **options):
        # With nothing configured, kubectl would try localhost:8080.
        env = {"KUBERNETES_MASTER": f"http://{self.values['CLOSED']}", **env}
        command = [self.cluster.kubectl_path, "--cache-dir", self.folder / "cache", *arguments]
        options = {"input": "", "capture_output": True, "text": True, "timeout": 120, **options}
        return subprocess.run(command, env=env, **options)

    def _add_identities(self):
        run, suffix = self.issuer.parent, secrets.token_hex(4)
        alice, guest, team = f"alice-{suffix}", f"guest-{suffix}", f"team-{suffix}"
        certificate(self.folder, "middle", "/CN=middle", self.issuer, "basicConstraints=CA:TRUE")
        rsa = certificate(self.folder, "rsa", f"/CN={alice}", self.issuer, LEAF, key="rsa:2048")
        chained = certificate(self.folder, "chained", f"/CN={alice}", self.folder / "middle", LEAF)
        pairs = {
            "ALICE": certificate(self.folder, "alice", f"/CN={alice}", self.issuer, LEAF),
            "RSA": rsa,
            "CHAINED": (chained[0] + (self.folder / "middle.crt").read_text(), chained[1]),
            "STRANGER": certificate(self.folder, "stranger", f"/CN={alice}"),
            "USER": ((run / "user.crt").read_text(), (run / "user.key").read_text()),
        }
        pems = {"CA": (run / "ca.crt").read_text()}
        for name, (crt, key) in pairs.items():
            pems |= {f"{name}_CRT": crt, f"{name}_KEY": key}
        pems["BUNDLE"] = "# two authorities\n" + pems["STRANGER_CRT"] + pems["CA"]
        self.values |= pems | {f"{name}_DATA": b64(text) for name, text in pems.items()}

        self.main.kubectl("create", "serviceaccount", "robot")
        self.values |= {
            "ALICE": alice,
            "GUEST": guest,
            "TEAM": team,
            "ROBOT": f"system:serviceaccount:{self.main}:robot",
            "TOKEN": self.main.kubectl("create", "token", "robot", "--duration=2h").strip(),
        }
        self._let_user_impersonate(f"parity-{suffix}", [alice, guest, team, "uid-7", "view", "a b"])

    def _let_user_impersonate(self, role, names):
        kinds = ["users", "groups", "uids", "userextras/scopes", "userextras/example.com/project"]
        rule = {"apiGroups": ["", "authentication.k8s.io"], "resources": kinds, "verbs": ["impersonate"]}
        self.main.create(
            "ClusterRole", role, "rbac.authorization.k8s.io/v1", rules=[rule | {"resourceNames": names}]
        )
        self.callback(self.cluster.kubectl, "delete", "clusterrole,clusterrolebinding", role)
        self.cluster.kubectl("create", "clusterrolebinding", role, "--clusterrole", role, "--user", "user")

    def _add_routes(self):
        enter = self.enter_context
        self.upstream = Anonymous(self.cluster.user_kubeconfig, self.values["CA"])
        host, port = self.upstream.address.split(":")
        password, odd_password = secrets.token_hex(8), secrets.token_hex(8) + "@/:%"
        certificate(self.folder, "proxy", "/CN=proxy", self.issuer, LEAF, "subjectAltName=IP:127.0.0.1")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.folder / "proxy.crt", self.folder / "proxy.key")
        plain = enter(tinyproxy(self.folder))
        self.routes = {
            "HTTP": Relay(plain),
            "HTTPS": Relay(plain, tls=tls),
            "HTTP_LOGIN": Relay(enter(tinyproxy(self.folder, f"BasicAuth me {password}"))),
            "SOCKS": Relay(enter(microsocks())),
            "SOCKS_LOGIN": Relay(enter(microsocks("-u", "me", "-P", odd_password))),
        }
        self.values |= {name: f"127.0.0.1:{enter(relay).port}" for name, relay in self.routes.items()}

        gateway = enter(Gateway(self.upstream, self.folder, under_prefix))
        kubectl = [self.cluster.kubectl_path, "--kubeconfig", self.cluster.user_kubeconfig]
        kubectl_proxy = daemon(
            lambda port: [*kubectl, "proxy", f"--port={port}"],
            env={"HOME": str(self.folder), "PATH": os.defpath},
        )
        self.values |= {
            "API": self.upstream.address,
            "API_HOST": host,
            "API_V4_PORT": str(enter(Relay((host, port))).port),
            "API_V6_PORT": str(enter(Relay((host, port), "::1")).port),
            "CLOSED": f"127.0.0.1:{enter(unused_socket()).getsockname()[1]}",
            "GATEWAY": gateway.url,
            "GATEWAY_CA_DATA": gateway.cluster["certificate-authority-data"],
            "KUBECTL_PROXY": f"127.0.0.1:{enter(kubectl_proxy)[1]}",
            "PASSWORD": password,
            "ODD_PASSWORD": quote(odd_password, safe=""),
            "PREFIX": PREFIX,
        }

    @property
    def secrets(self):
        keys = [self.values[f"{name}_KEY"].splitlines()[1] for name in ("ALICE", "USER", "RSA", "CHAINED")]
        encoded_keys = [self.values[f"{name}_KEY_DATA"][40:120] for name in ("ALICE", "USER")]
        passwords = [self.values["PASSWORD"], self.values["ODD_PASSWORD"][:16]]
        return [self.values["TOKEN"][-40:], *passwords, *keys, *encoded_keys]
