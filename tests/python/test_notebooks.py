"""The example notebooks, cell by cell in a real IPython kernel that is really restarted."""

import json
import os
import sys

import nbformat
import pytest
from jupyter_client import KernelManager

from support.cli import ROOT
from support.pythons import with_network


def run_cell(client, source):
    """Gives everything that the cell showed, in any form."""
    shown = []

    def collect(message):
        content = message["content"]
        shown.extend(
            [content.get("text", ""), *content.get("data", {}).values(), *content.get("traceback", [])]
        )

    reply = client.execute_interactive(source, output_hook=collect, allow_stdin=False, timeout=500)
    assert reply["content"]["status"] == "ok", "\n".join(shown)
    return "".join(shown)


def run_notebook(name, parameters, at_restart=lambda: None):
    """Gives what was shown before the restart, and what after it."""
    manager = KernelManager(transport="ipc")
    manager.kernel_spec.argv[0] = sys.executable
    manager.start_kernel()
    client = manager.client()
    client.start_channels()
    shown = [""]
    try:
        client.wait_for_ready(120)
        for cell in nbformat.read(ROOT / "examples" / name, as_version=4).cells:
            tags = cell.metadata.get("tags", [])
            if cell.cell_type == "code":
                shown[-1] += run_cell(client, cell.source)
            if "parameters" in tags:
                run_cell(client, parameters)
            if "restart-kernel" in tags:
                at_restart()
                manager.restart_kernel()
                client.wait_for_ready(120)
                assert run_cell(client, "'spark_on_k8s' in globals()") == "False"
                shown.append("")
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    return shown


@pytest.mark.slow
def test_quickstart(home, small, cluster):
    os.environ.update(with_network(cluster))
    del small["image"]
    with home.disks() as storage_class:
        before, after = run_notebook(
            "quickstart.ipynb", f"OPTIONS |= {small} | {{'disk_class': {storage_class!r}}}"
        )
    assert "s] driver starting" in before and "s] ready" in before
    assert '<a href="http://127.0.0.1:' in before
    assert "UDFs get Python 3.12" in before and "Lima\t73.4" in before
    assert "Resuming quickstart" in after and "rows kept: 4" in after
    assert "The server is gone" in after and "deletion_requested" not in after and "uid" not in after
    assert "Warning" not in before + after
    assert home.remains() == []


@pytest.mark.slow
def test_private_server(home, small):
    login = {".dockerconfigjson": json.dumps({"auths": {}})}
    home.create("Secret", "registry-login", type="kubernetes.io/dockerconfigjson", stringData=login)
    home.create("Secret", "storage", stringData={"key": "eleven-long"})
    parameters = f"""
from spark_on_k8s import PodResources
IMAGE = {small["image"]!r}
MORE = dict(driver_resources=PodResources(cpu="100m"), spark_conf={small["spark_conf"]})"""

    def check_placement():
        (executor,) = home.get("pods", "-l", "spark-role=executor")["items"]
        node = home.get("node", executor["spec"]["nodeName"])
        assert node["metadata"]["labels"]["example.com/pool"] == "gpu"
        assert executor["spec"]["imagePullSecrets"] == [{"name": "registry-login"}]

    before, after = run_notebook("private-server.ipynb", parameters, check_placement)
    assert "1 running" in before and "key length: 11" in after
    assert "eleven-long" not in before + after
    assert home.remains() == []
