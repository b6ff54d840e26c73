"""What may lie between a client and the API server, all on loopback."""

import asyncio
import contextlib
import socket
import ssl
import subprocess
import threading
from types import SimpleNamespace

import yaml

from support.cli import eventually
from support.proxy import Proxy, Upstream


class Relay:
    """Passes connections on to `target`, and counts them. With `tls` it ends the client's TLS."""

    def __init__(self, target, host="127.0.0.1", tls=None):
        self.target, self.connections = target, 0
        self._ready = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(host, tls)], daemon=True)

    async def _serve(self, host, tls):
        server = await asyncio.start_server(self._pass_on, host, 0, ssl=tls)
        self.port = server.sockets[0].getsockname()[1]
        loop, stopped = asyncio.get_running_loop(), asyncio.Event()
        self._stop = lambda: loop.call_soon_threadsafe(stopped.set)
        self._ready.set()
        await stopped.wait()
        server.close()

    async def _pass_on(self, reader, writer):
        async def copy(source, sink):
            with contextlib.closing(sink), contextlib.suppress(OSError):
                while data := await source.read(65536):
                    sink.write(data)
                    await sink.drain()

        self.connections += 1
        with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.CancelledError):
            far_reader, far_writer = await asyncio.open_connection(*self.target)
            await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    def __enter__(self):
        self._thread.start()
        assert self._ready.wait(30)
        return self

    def __exit__(self, *_):
        self._stop()
        self._thread.join(10)


def unused_socket():
    """Holds a port, which refuses every connection unless the caller listens."""
    held = socket.socket()
    held.bind(("127.0.0.1", 0))
    return held


@contextlib.contextmanager
def daemon(command_for_port, **options):
    """Runs a server program, and yields its address once it listens."""
    with unused_socket() as held:
        address = held.getsockname()
    process = subprocess.Popen(
        command_for_port(address[1]), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    )

    def listens():
        assert process.poll() is None, process.args
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    try:
        eventually(listens, 30, 0.05)
        yield address
    finally:
        process.kill()
        process.wait()


def tinyproxy(folder, *settings):
    def command(port):
        file = folder / f"tinyproxy-{port}.conf"
        file.write_text("\n".join([f"Port {port}", "Listen 127.0.0.1", "Timeout 600", *settings, ""]))
        return ["tinyproxy", "-d", "-c", file]

    return daemon(command)


def microsocks(*options):
    return daemon(lambda port: ["microsocks", "-i", "127.0.0.1", "-p", str(port), *options])


class Anonymous(Upstream):
    """The real API server with no login of the gateway's own, so that the client's token decides."""

    def __init__(self, kubeconfig, authority):
        super().__init__(kubeconfig)
        self.tls = ssl.create_default_context(cadata=authority)


class Nowhere(Upstream):
    """For a script that answers everything itself."""

    def __init__(self):
        pass

    def connect(self):
        return SimpleNamespace(close=lambda: None)


class Gateway(Proxy):
    @property
    def cluster(self):
        return yaml.safe_load(self.kubeconfig.read_text())["clusters"][0]["cluster"]

    @property
    def authorizations(self):
        return [exchange.headers["Authorization"] for exchange in self.exchanges]


def certificate(folder, name, subject, issuer=None, *extensions, key="ec -pkeyopt ec_paramgen_curve:P-256"):
    """Writes NAME.crt and NAME.key, and returns their text. `issuer` is such a pair's path, to NAME."""
    command = f"openssl req -x509 -newkey {key} -nodes -days 2 -keyout {name}.key -out {name}.crt".split()
    command += ["-subj", subject, *(word for extension in extensions for word in ("-addext", extension))]
    if issuer:
        command += ["-CA", f"{issuer}.crt", "-CAkey", f"{issuer}.key"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return (folder / f"{name}.crt").read_text(), (folder / f"{name}.key").read_text()
