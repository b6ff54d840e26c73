"""Profiles with TLS and a token, through a gateway in front of a real server."""

import asyncio
import contextlib
import ssl
import subprocess
import threading

import pytest

from support.spark import tunnel


async def copy(reader, writer, seen):
    with contextlib.suppress(OSError), contextlib.closing(writer):
        while data := await reader.read(65536):
            seen += data
            writer.write(data)


@pytest.fixture
def gateway(shared, tmp_path):
    """Yields the plain port, the TLS port, and the bytes that clients have sent through the latter."""
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run(
        ["openssl", *request.split(), "-keyout", "key", "-out", "ca"],
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca", tmp_path / "key")
    context.set_alpn_protocols(["h2"])
    sent = bytearray()

    async def serve(reader, writer):
        upstream_reader, upstream_writer = await asyncio.open_connection("127.0.0.1", up.port)
        await asyncio.gather(copy(reader, upstream_writer, sent), copy(upstream_reader, writer, bytearray()))

    with tunnel(shared.cli, *shared.target) as up:
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0, ssl=context))
        threading.Thread(target=loop.run_forever, daemon=True).start()
        yield up.port, server.sockets[0].getsockname()[1], sent
        loop.call_soon_threadsafe(server.close)


def test_tls_is_verified_and_the_token_is_sent(shared, cli, gateway):
    plain, secure, sent = gateway
    (cli.home / "connect.toml").write_text(f"""
        [profiles.default]
        endpoint = "sc://localhost:{secure}"
        token_env = "TOKEN"
        user_id = "analyst"
        [profiles.other-name]
        endpoint = "sc://127.0.0.1:{secure}"
        [profiles.plain]
        endpoint = "sc://127.0.0.1:{plain}"
    """)
    wait = ["connect server wait --timeout 1h --profile-file connect.toml", shared.receipt]
    trust = {"GRPC_DEFAULT_SSL_ROOTS_FILE_PATH": "ca"}
    assert "a profile's token_env" in cli(*wait, env=trust, code=1).stderr
    assert "not trusted" in cli(*wait, env={"TOKEN": "s3cret"}, code=1).stderr
    assert "not trusted" in cli(*wait, "--profile", "other-name", env=trust, code=1).stderr
    assert "tls = false" in cli(*wait, "--profile", "plain", code=1).stderr
    assert b"s3cret" not in sent
    assert cli.json(*wait, env=trust | {"TOKEN": "s3cret"})["query_ready"] is True
    assert b"Bearer s3cret" in sent
    assert b"analyst" in sent
