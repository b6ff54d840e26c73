"""Ctrl-C in the middle of a creation, which only a scripted API server can hold still for."""

import json
import os
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

CREATE = """
import json, spark_on_k8s
try:
    spark_on_k8s.SparkOnK8S().create_connect_server(spark_on_k8s.ConnectServerConfig("spark"), timeout=600)
except KeyboardInterrupt as stop:
    print(json.dumps({"run": stop.run.to_dict(), "phase": stop.phase, "cleanup": stop.cleanup}, indent=1))
    raise
"""


class StallsOnServices(BaseHTTPRequestHandler):
    def do_POST(self):
        manifest = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if manifest["kind"] == "Service":
            self.server.stalled.set()
            self.rfile.read()
            return
        manifest["metadata"]["uid"] = "confirmed-uid"
        self.send_response(201)
        self.end_headers()
        self.wfile.write(json.dumps(manifest).encode())

    def do_DELETE(self):
        self.server.deleted.append(self.path)

    def log_message(self, *_):
        pass


@pytest.fixture
def api(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), StallsOnServices) as server:
        server.stalled, server.deleted = threading.Event(), []
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        config = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c"}}],
            "clusters": [{"name": "c", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
        }
        (tmp_path / "config").write_text(json.dumps(config))
        os.environ["KUBECONFIG"] = str(tmp_path / "config")
        yield server
        server.shutdown()


def test_an_interrupted_creation_keeps_the_drivers_identity_and_deletes_nothing(api, python):
    with python(CREATE) as script:
        assert api.stalled.wait(60)
        assert script.interrupt() == -signal.SIGINT
        kept = script.document()
    assert kept["run"]["driver_uid"] == "confirmed-uid"
    assert (kept["phase"], kept["cleanup"]["status"]) == ("driver_service", "not_attempted")
    assert f"app delete --namespace default --app-id {kept['run']['app_id']}" in script.stderr
    assert api.deleted == []
