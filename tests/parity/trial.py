"""Gives one case to kubectl and to the binary."""

import contextlib
import json
import re

from support.cli import Cli

REFUSAL = re.compile(
    r'User "([^"]+)" cannot list resource "pods" in API group "" (?:in the namespace "(.+?)")?'
)


class Trial:
    """Both programs in one home. Each gives (was the list allowed, identity, namespace), or None."""

    def __init__(self, world, case, home):
        self.world, self.case, self.home = world, case, home
        self.env = case.write(home, world.values)
        self.cli = Cli(home, **self.env, TMPDIR=str(home))
        self.given = self._files()

    def _files(self):
        return {path: path.read_bytes() for path in self.home.rglob("*") if path.is_file()}

    @contextlib.contextmanager
    def on_route(self):
        before = {name: relay.connections for name, relay in self.world.routes.items()}
        yield
        used = [name for name, relay in self.world.routes.items() if relay.connections > before[name]]
        assert used == ([self.case.via] if self.case.via else [])

    def assert_no_secret(self, output):
        written = [data.decode() for path, data in self._files().items() if self.given.get(path) != data]
        assert not [secret for secret in self.world.secrets for text in [output, *written] if secret in text]

    def ours(self, words, *arguments, code=None):
        with self.on_route():
            done = self.cli(words, "--verbose", "--timeout=60", *self.case.arguments, *arguments, code=code)
        self.assert_no_secret(done.stdout + done.stderr)
        return done

    def kubectl(self, words):
        with self.on_route():
            return self.world.kubectl(*self.case.arguments, *words.split(), env=self.env, cwd=self.home)

    def our_outcome(self):
        self.done = self.ours("connect server list --output json")
        if self.done.returncode != 0:
            return refusal_in(self.done.stderr)
        # Nobody here may list every namespace, and the refusal says who asked.
        identity = REFUSAL.search(self.ours("connect server list -A", code=1).stderr)[1]
        return True, identity, self.done.json["items"][0]["namespace"]

    def kubectl_outcome(self):
        done = self.kubectl("get pods -o json")
        if done.returncode != 0:
            return refusal_in(done.stderr)
        identity = json.loads(self.kubectl("auth whoami -o json").stdout)["status"]["userInfo"]["username"]
        return True, identity, json.loads(done.stdout)["items"][0]["metadata"]["namespace"]


def refusal_in(text):
    found = REFUSAL.search(text)
    return found and (False, *found.groups())
