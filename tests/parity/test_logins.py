"""Logins that depend on a terminal or on a refusal, against a scripted server."""

import os
import pty
import subprocess
import time

import pytest

from parity.configs import V1BETA1, Plugin, b64, replace
from parity.network import Gateway, Nowhere, unused_socket

LIST = "connect server list"


def accept_only(scripted, token):
    def script(exchange):
        if exchange.headers["Authorization"] == f"Bearer {token}":
            scripted.list_nothing(exchange)
        else:
            exchange.refuse(401)

    scripted.script = script


def at_terminal(cli, *arguments):
    keyboard, terminal = pty.openpty()
    process = subprocess.Popen(
        cli.command(LIST, *arguments), env=cli.env, stdin=terminal, stderr=subprocess.PIPE, text=True
    )
    os.close(terminal)
    return process, os.fdopen(keyboard, "w", buffering=1)


@pytest.mark.parametrize(
    ("settings", "interactive"),
    [
        ({"interactiveMode": "Never"}, False),
        ({"interactiveMode": "IfAvailable"}, True),
        ({"interactiveMode": "Always"}, True),
        ({"interactiveMode": None, "apiVersion": V1BETA1}, True),
    ],
)
def test_the_mode_decides_whether_the_plugin_gets_the_terminal(
    scripted, client, tmp_path, settings, interactive
):
    plugin = Plugin(tmp_path, 'read -r code; echo "read [$code]" >&2')
    user = plugin.user(**settings)
    plugin.answer(version=user["exec"]["apiVersion"], token="t")
    process, keyboard = at_terminal(client(scripted.cluster, user))
    with keyboard:
        keyboard.write("123456\n")
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 0, errors
    assert ("read [123456]" if interactive else "read []") in errors
    assert [call["spec"]["interactive"] for call in plugin.calls] == [interactive]


def test_a_plugin_never_takes_piped_input(scripted, client, tmp_path):
    plugin = Plugin(tmp_path, 'read -r code; echo "read [$code]" >&2', token="t")
    done = client(scripted.cluster, plugin.user(interactiveMode="IfAvailable"))(LIST, input="SELECT 1\n")
    assert "read []" in done.stderr


def test_typing_does_not_count_against_the_timeout(scripted, client, tmp_path):
    plugin = Plugin(tmp_path, "echo Code: >&2; read -r code", token="t")
    process, keyboard = at_terminal(
        client(scripted.cluster, plugin.user(interactiveMode="Always")), "--timeout=3"
    )
    with keyboard:
        assert process.stderr.readline() == "Code:\n"
        time.sleep(3.2)
        keyboard.write("123456\n")
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 0, errors


def test_a_hung_plugin_ends_with_the_timeout(scripted, client, tmp_path):
    plugin = Plugin(tmp_path, "exec /bin/sleep 600")
    done = client(scripted.cluster, plugin.user())(LIST, "--timeout=0.5", code=5, timeout=30)
    assert f"timed out waiting for {plugin.path}" in done.stderr


def test_one_login_serves_a_whole_command(scripted, client, tmp_path):
    plugin = Plugin(tmp_path, token="t", seconds=3600)
    client(scripted.cluster, plugin.user())(LIST, "--wide")
    assert (len(plugin.calls), scripted.authorizations) == (1, ["Bearer t"] * 2)


def test_a_401_renews_the_login_and_repeats_the_request(scripted, client, tmp_path):
    plugin = Plugin(
        tmp_path, '[ -s "$0.calls" ] && /bin/sed -i s/revoked/fresh/ "$0.answer"', token="revoked"
    )
    accept_only(scripted, "fresh")
    client(scripted.cluster, plugin.user())(LIST)
    assert (len(plugin.calls), scripted.authorizations) == (2, ["Bearer revoked", "Bearer fresh"])


def test_a_second_401_is_final(scripted, client, tmp_path):
    plugin = Plugin(tmp_path, token="revoked")
    accept_only(scripted, "fresh")
    assert "log in again" in client(scripted.cluster, plugin.user())(LIST, code=1).stderr
    assert (len(plugin.calls), len(scripted.exchanges)) == (2, 2)


def test_a_403_renews_nothing(scripted, client, tmp_path):
    plugin = Plugin(tmp_path, token="t")
    scripted.script = lambda exchange: exchange.refuse(403)
    client(scripted.cluster, plugin.user())(LIST, code=1)
    assert (len(plugin.calls), len(scripted.exchanges)) == (1, 1)


def test_a_fixed_token_is_not_tried_twice(scripted, client):
    accept_only(scripted, "fresh")
    client(scripted.cluster, {"token": "revoked"})(LIST, code=1)
    assert len(scripted.exchanges) == 1


def test_a_token_file_that_vanishes_is_a_refusal_and_no_usage_error(scripted, client, tmp_path):
    replace(tmp_path / "token", "first")

    def script(exchange):
        (tmp_path / "token").unlink(missing_ok=True)
        exchange.refuse(401)

    scripted.script = script
    assert client(scripted.cluster, {"tokenFile": "token"}).json(LIST, code=1)["error"]["code"] == "api_error"


def test_a_password_is_sent_as_basic(scripted, client):
    client(scripted.cluster, {"username": "me", "password": "a:b"})(LIST)
    assert scripted.authorizations == [f"Basic {b64('me:a:b')}"]


def test_no_credentials_go_over_plain_http(client, tmp_path):
    plugin = Plugin(tmp_path, token="from-the-plugin")
    for user in ({"token": "fixed"}, {"username": "me", "password": "secret"}, plugin.user()):
        with unused_socket() as server:
            server.listen()
            with client({"server": f"http://127.0.0.1:{server.getsockname()[1]}"}, user).start(LIST):
                server.settimeout(60)
                with server.accept()[0] as connection:
                    request = connection.recv(65536).decode()
        assert request.startswith("GET /api/v1/") and request.endswith("\r\n\r\n")
        assert "authorization" not in request.lower()
    assert not plugin.calls


def test_a_token_cannot_add_a_header(scripted, client):
    done = client(scripted.cluster, {"token": "t\r\nImpersonate-User: admin"})(LIST, code=1)
    assert "line break" in done.stderr
    assert not scripted.exchanges


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(scripted, client, tmp_path, status):
    with Gateway(Nowhere(), tmp_path, scripted.list_nothing) as elsewhere:
        scripted.script = lambda exchange: exchange.reply(
            status, b"", {"Location": elsewhere.url + exchange.path}
        )
        assert "redirected" in client(scripted.cluster, {"token": "t"})(LIST, code=1).stderr
    assert not elsewhere.exchanges


@pytest.mark.parametrize(
    "user", [{"token": "very-secret-token"}, {"username": "me", "password": "very-secret"}]
)
def test_a_page_that_repeats_the_credential_does_not_show_it(scripted, client, user):
    scripted.script = lambda exchange: exchange.reply(
        400, f"cannot use {exchange.headers['Authorization'].split()[1]}".encode()
    )
    done = client(scripted.cluster, user)(LIST, "--verbose", "--output=json", code=1)
    assert "cannot use" in done.stderr
    assert scripted.authorizations[0].split()[1] not in done.stdout + done.stderr
