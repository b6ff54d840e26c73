"""Runs source as a notebook would, in a process of its own, with a session from the SDK."""

import textwrap

from support.cli import BINARY, ROOT, Background

START = """\
import json, os, sys, warnings
import spark_on_k8s
warnings.simplefilter("ignore", spark_on_k8s.SparkOnK8SWarning)
spark = spark_on_k8s.session("a", namespace=sys.argv[1], progress=False)
def show(query):
    print(sorted(tuple(row) for row in (spark.sql(query) if isinstance(query, str) else query).collect()))
"""


class Notebook:
    """For the server named `a`, which `cli` has started."""

    def __init__(self, cli, namespace, python=None):
        self.cli, self.namespace = cli, namespace
        self.python = python or namespace.cluster.python
        self.target = ["a", "-n", namespace.name]

    def up(self, *options, code=0):
        return self.cli.json("connect run", *self.target, *options, "--", "/bin/true", code=code)

    def down(self, *options, code=0):
        return self.cli("connect down", *self.target, *options, code=code)

    def start(self, source, *paths):
        search_path = ":".join(map(str, [ROOT / "python", *paths]))
        env = self.cli.env | {"PATH": str(BINARY.parent), "PYTHONPATH": search_path}
        command = [self.python, "-u", "-c", START + textwrap.dedent(source), self.namespace.name]
        return Background(command, env=env, cwd=self.cli.home)

    def run(self, source, *paths):
        """The lines that it prints."""
        with self.start(source, *paths) as kernel:
            assert kernel.wait(600) == 0, (
                kernel.stdout[-3000:] + kernel.stderr.split("JVM stacktrace")[0][-3000:]
            )
        return kernel.stdout.splitlines()
