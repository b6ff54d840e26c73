"""Runs the tutorial's own commands and cells."""

import contextlib
import re

from support.cli import ROOT
from support.programs import run
from support.pythons import with_network


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)


@contextlib.contextmanager
def default_storage_class(cluster):
    run(ROOT / "sandbox/disks")
    try:
        yield
    finally:
        cluster.kubectl("delete", "storageclass", "local")
        cluster.kubectl("delete", "pv", "--selector", "class=local", "--wait=false")


def follow_tutorial(python, cluster, namespace, home, **variables):
    """Runs all but the installation in `namespace`, and checks each output that the page shows."""
    env = with_network(cluster) | {"HOME": str(home), "KUBECONFIG": cluster.admin_kubeconfig} | variables
    env["PATH"] = f"{python.parent}:{env['PATH']}:/usr/bin"
    printed = ""
    steps = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    cells = "".join(text for language, text in steps if language == "python").replace(
        'namespace="spark"', f'namespace="{namespace}"'
    )
    _install, *commands = [
        text.replace("-n spark", f"-n {namespace}") for language, text in steps if language == "sh"
    ]
    (home / "cells.py").write_text(cells)
    with default_storage_class(cluster):
        for command in commands[:2]:
            printed += run("bash", "-ec", command, env=env, cwd=home)
        printed += run(python, "cells.py", env=env, cwd=home)
        for command in commands[2:]:
            printed += run("bash", "-ec", command, env=env, cwd=home)
    for shown in blocks("text"):
        assert " ".join(shown.replace(" spark\n", f" {namespace}\n").split()) in " ".join(printed.split()), (
            printed
        )
    assert namespace.remains() == []
