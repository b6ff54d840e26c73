"""As much of the Kubernetes API as a Spark driver needs to start one executor."""

import base64
import hashlib
import json
import os
import ssl
import subprocess
import sys
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Pod = dict[str, Any]
DRIVER: Pod = {
    "apiVersion": "v1",
    "kind": "Pod",
    "metadata": {"name": "driver", "namespace": "default", "uid": "1", "resourceVersion": "1"},
    "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
}
WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"  # RFC 6455


class StandInApi(ThreadingHTTPServer):
    """Serves on loopback, over TLS so that the driver loads those classes too."""

    def __init__(self, folder: Path, start_pod: Callable[[Pod], None]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.start_pod = start_pod
        self.certificate, key = folder / "api.crt", folder / "api.key"
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=api -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(
            ["openssl", *request.split(), "-config", os.devnull, "-keyout", key, "-out", self.certificate],
            env={"PATH": f"{os.environ['PATH']}:{sys.base_prefix}/bin"},  # conda keeps it beside Python
            check=True,
            capture_output=True,
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: StandInApi

    def do_GET(self) -> None:
        if key := self.headers["Sec-WebSocket-Key"]:
            self.hold_watch(key)
        elif self.path.endswith("/pods/driver"):
            self.reply(DRIVER)
        else:
            self.reply_list([DRIVER] if "metadata.name" in self.path else [])

    def do_POST(self) -> None:
        pod = json.loads(self.body())
        self.server.start_pod(pod)
        self.reply(pod)

    def do_DELETE(self) -> None:
        self.body()
        self.reply_list([])

    def body(self) -> bytes:
        return self.rfile.read(int(self.headers["Content-Length"] or 0))

    def reply(self, document: object) -> None:
        data = json.dumps(document).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def reply_list(self, pods: list[Pod]) -> None:
        self.reply(
            {"apiVersion": "v1", "kind": "PodList", "metadata": {"resourceVersion": "1"}, "items": pods}
        )

    def hold_watch(self, key: str) -> None:
        digest = hashlib.sha1(f"{key}{WEBSOCKET_GUID}".encode()).digest()
        self.send_response(101)
        self.send_header("Connection", "Upgrade")
        self.send_header("Upgrade", "websocket")
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(digest).decode())
        self.end_headers()
        self.rfile.read(1)
        self.close_connection = True

    def log_message(self, format: str, *args: object) -> None:
        pass
