"""A scripted proxy between the binary and the real API server.

It ends the binary's TLS, and repeats each request upstream as the user of a kubeconfig. Watches, logs and
port-forwards pass through. A script sees every request first:

    def script(exchange):
        if exchange.method == "DELETE":
            exchange.refuse(403)

A request that the script has neither answered nor dropped is relayed.
"""

import base64
import contextlib
import functools
import http.client
import http.server
import json
import select
import socket
import ssl
import subprocess
import tempfile
import threading
from pathlib import Path
from urllib.parse import urlsplit

import yaml

REASONS = {401: "Unauthorized", 403: "Forbidden", 409: "Conflict", 410: "Expired", 429: "TooManyRequests"}
HOP_HEADERS = {"connection", "content-length", "transfer-encoding", "host", "accept-encoding"}


class Upstream:
    """The real API server, as the certificate user of a kubeconfig."""

    def __init__(self, kubeconfig):
        config = yaml.safe_load(Path(kubeconfig).read_text())
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        self.address = urlsplit(cluster["server"]).netloc
        authority = base64.b64decode(cluster["certificate-authority-data"]).decode()
        self.tls = ssl.create_default_context(cadata=authority)
        with tempfile.NamedTemporaryFile() as pem:
            for part in ("client-certificate-data", "client-key-data"):
                pem.write(base64.b64decode(user[part]))
            pem.flush()
            self.tls.load_cert_chain(pem.name)

    def connect(self):
        return http.client.HTTPSConnection(self.address, context=self.tls)

    def call(self, method, path, body=None):
        """The JSON answer, whatever its status."""
        with contextlib.closing(self.connect()) as connection:
            connection.request(method, path, body and json.dumps(body), {"Content-Type": "application/json"})
            return json.load(connection.getresponse())


@functools.cache
def _identity():
    """The proxy's TLS context and its certificate, which is its own authority."""
    with tempfile.TemporaryDirectory() as folder:
        command = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=proxy"
            " -addext subjectAltName=IP:127.0.0.1 -keyout key -out certificate"
        )
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(f"{folder}/certificate", f"{folder}/key")
        return tls, Path(folder, "certificate").read_bytes()


class Exchange:
    """One request. `status` and `answer` are the real server's, and None unless it got the request."""

    def __init__(self, handler):
        self._handler = handler
        self.method, self.path, self.headers = handler.command, handler.path, handler.headers
        self.body = handler.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.status = self.answer = None
        self.settled = False
        self._response = None

    @property
    def json(self):
        return json.loads(self.body)

    def forward(self):
        """Lets the real server act, and tells the client nothing yet."""
        if self._response:
            return
        headers = {name: value for name, value in self.headers.items() if name.lower() not in HOP_HEADERS}
        if "Upgrade" in self.headers:
            headers["Connection"] = "Upgrade"
        upstream = self._handler.upstream
        # Unbuffered for an upgrade, so that reading the head takes none of the stream's bytes.
        upstream.response_class = _ExactResponse if "Upgrade" in self.headers else http.client.HTTPResponse
        upstream.request(self.method, self.path, self.body or None, headers)
        self._response = upstream.getresponse()
        self.status = self._response.status
        self._streams = self.status == 200 and ("watch=true" in self.path or "follow=true" in self.path)
        if self.status != 101 and not self._streams:
            self.answer = self._response.read()

    def relay(self):
        """Gives the client the real server's answer."""
        self.forward()
        headers = {
            name: value for name, value in self._response.getheaders() if name.lower() not in HOP_HEADERS
        }
        if self.answer is not None:
            self.reply(self.status, self.answer, headers)
            return
        self._send_head(self.status, headers | {"Connection": "close" if self._streams else "Upgrade"})
        if self._streams:
            self._handler.proxy._track(self._handler.upstream.sock)
            while data := self._response.read1():
                self._handler.wfile.write(data)
        else:
            _splice(self._handler.connection, self._handler.upstream.sock)
        self.drop()

    def reply(self, status, body, headers=None):
        """Answers with bytes, or with a JSON value."""
        if not isinstance(body, bytes):
            body, headers = json.dumps(body).encode(), {"Content-Type": "application/json", **(headers or {})}
        self._send_head(status, {**(headers or {}), "Content-Length": len(body)})
        self._handler.wfile.write(body)
        if self._response and self.answer is None:  # a stream was opened upstream
            self.drop()

    def refuse(self, status, message="refused by the test's proxy", headers=None):
        """Answers as the API server does when it refuses."""
        fields = {"message": message, "reason": REASONS.get(status, "InternalError"), "code": status}
        self.reply(status, {"kind": "Status", "apiVersion": "v1", "status": "Failure", **fields}, headers)

    def drop(self):
        """Closes the connection."""
        self.settled = self._handler.close_connection = True

    def hang(self):
        """Says nothing until the client leaves."""
        with contextlib.suppress(OSError):
            self._handler.rfile.read()
        self.drop()

    def _send_head(self, status, headers):
        self.settled = True
        self._handler.send_response_only(status)
        for name, value in headers.items():
            self._handler.send_header(name, value)
        self._handler.end_headers()


class _ExactResponse(http.client.HTTPResponse):
    def __init__(self, sock, *arguments, **options):
        super().__init__(sock, *arguments, **options)
        self.fp.close()
        self.fp = sock.makefile("rb", buffering=1)  # a buffer of one byte


def _splice(one, other):
    """In one thread, since a TLS socket cannot be shared between two."""
    while True:
        ready = [end for end in (one, other) if end.pending()] or select.select([one, other], [], [])[0]
        for end in ready:
            end.setblocking(False)
            try:
                data = end.recv(65536)
            except ssl.SSLWantReadError:
                continue
            finally:
                end.setblocking(True)
            if not data:
                return
            (other if end is one else one).sendall(data)


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.proxy = self.server.proxy
        self.proxy._track(self.connection)
        self.upstream = self.proxy.upstream.connect()
        with contextlib.closing(self.upstream), contextlib.suppress(OSError, http.client.HTTPException):
            super().handle()

    def do_GET(self):
        exchange = Exchange(self)
        self.proxy.exchanges.append(exchange)
        if self.proxy.script:
            self.proxy.script(exchange)
        if not exchange.settled:
            exchange.relay()

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET


class Proxy:
    """Listens on loopback inside a `with`. The binary gets `kubeconfig`; `script` may change at any time."""

    def __init__(self, upstream, folder, script=None):
        self.upstream = upstream if isinstance(upstream, Upstream) else Upstream(upstream)
        self.script = script
        self.exchanges = []
        self._sockets = []
        tls, certificate = _identity()
        self._server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.socket = tls.wrap_socket(
            self._server.socket, server_side=True, do_handshake_on_connect=False
        )
        self._server.proxy = self
        self.url = f"https://127.0.0.1:{self._server.server_port}"
        cluster = {"server": self.url, "certificate-authority-data": base64.b64encode(certificate).decode()}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "proxied",
            "clusters": [{"name": "proxy", "cluster": cluster}],
            "contexts": [{"name": "proxied", "context": {"cluster": "proxy", "user": "anyone"}}],
            "users": [{"name": "anyone", "user": {}}],
        }
        self.kubeconfig = Path(folder) / f"proxy-{self._server.server_port}.kubeconfig"
        self.kubeconfig.write_text(json.dumps(config))

    def _track(self, sock):
        self._sockets.append(sock)

    def cut(self):
        """Breaks every open connection. New ones are still taken."""
        while self._sockets:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(self._sockets.pop(), socket.SHUT_RDWR)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self.cut()
