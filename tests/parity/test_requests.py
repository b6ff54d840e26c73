"""Pages, retries, foreign answers and silence, from a scripted server."""

import gzip
import json
import time
from urllib.parse import parse_qs, urlsplit

import pytest

from parity.network import unused_socket
from support.cli import eventually

LIST = "connect server list"
CREATE = "connect server create --image spark:4.1.2"
PAGE = b"""<!DOCTYPE html><html><head><title>Blocked</title>
<STYLE>body { color: red }</STYLE><script>if (a < b) go()</script></head>
<body><h1>Ask the   network team</h1>\x1b[2J</body></html>"""


def pods(*names, more=""):
    items = [{"metadata": {"name": name, "uid": name, "labels": {"spark-app-id": name}}} for name in names]
    return {"kind": "PodList", "metadata": {"resourceVersion": "1", "continue": more}, "items": items}


def in_turn(scripted, *answers):
    """Each is a JSON value, or a function of the exchange. The last one repeats."""

    def script(exchange):
        answer = answers[min(len(scripted.exchanges), len(answers)) - 1]
        answer(exchange) if callable(answer) else exchange.reply(200, answer)

    scripted.script = script


def refusal(status, pause=None):
    return lambda exchange: exchange.refuse(
        status, "come back later", None if pause is None else {"Retry-After": pause}
    )


def drop(exchange):
    exchange.drop()


def continuations(scripted):
    return [
        parse_qs(urlsplit(exchange.path).query).get("continue", [""])[0] for exchange in scripted.exchanges
    ]


@pytest.fixture
def binary(scripted, client):
    return client(scripted.cluster)


def listed(binary):
    return [item["app_id"] for item in binary.json(LIST, "--timeout=60")["items"]]


def test_a_list_ends_on_an_empty_token_and_not_on_an_empty_page(binary, scripted):
    in_turn(scripted, pods("a", more="x+/=&"), pods(more="y"), pods("b"))
    assert listed(binary) == ["a", "b"]
    assert continuations(scripted) == ["", "x+/=&", "y"]
    assert all("labelSelector=" in exchange.path for exchange in scripted.exchanges)


def test_an_expired_page_starts_the_list_again(binary, scripted):
    in_turn(scripted, pods("a", more="old"), refusal(410), pods("a", "b", more="new"), pods("c"))
    assert listed(binary) == ["a", "b", "c"]
    assert continuations(scripted) == ["", "old", "", "new"]


def test_a_list_that_always_expires_is_an_error_and_no_short_list(binary, scripted):
    in_turn(scripted, *[pods("a", more="old"), refusal(410)] * 9)
    document = binary.json(LIST, code=1)
    assert document["items"] is None and "HTTP 410" in document["error"]["message"]
    assert len(scripted.exchanges) == 8


def test_a_compressed_answer_is_read(binary, scripted):
    body = gzip.compress(json.dumps(pods("a")).encode())
    in_turn(scripted, lambda exchange: exchange.reply(200, body, {"Content-Encoding": "gzip"}))
    assert listed(binary) == ["a"]


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_obeyed(binary, scripted, status):
    times = []

    def timed(answer):
        return lambda exchange: (times.append(time.monotonic()), answer(exchange))

    in_turn(scripted, timed(refusal(status, 1)), timed(scripted.list_nothing))
    assert listed(binary) == []
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("status", "pause", "requests"),
    [
        (429, 0, 11),
        (429, None, 1),
        (500, None, 1),
        (403, 0, 1),
        (429, "Fri, 31 Dec 1999 23:59:59 GMT", 1),
        (429, 600, 1),
    ],
)
def test_retries_have_limits_and_the_refusal_is_shown(binary, scripted, status, pause, requests):
    in_turn(scripted, refusal(status, pause))
    assert f"come back later (HTTP {status}" in binary(LIST, "--timeout=60", code=1).stderr
    assert len(scripted.exchanges) == requests


def test_a_read_is_repeated_after_a_lost_connection(binary, scripted):
    in_turn(scripted, drop, drop, pods("a"))
    assert listed(binary) == ["a"]


@pytest.mark.parametrize(("fault", "posts"), [(drop, 1), (refusal(503, 0), 1), (refusal(429, 0), 11)])
def test_a_create_is_repeated_only_if_it_was_not_looked_at(binary, scripted, fault, posts):
    scripted.script = lambda exchange: (fault if exchange.method == "POST" else refusal(403))(exchange)
    binary(CREATE, "--timeout=60", code=1)
    for_the_driver = [exchange for exchange in scripted.exchanges if "/pods" in exchange.path]
    assert [exchange.method for exchange in for_the_driver].count("POST") == posts


@pytest.mark.parametrize("status", [200, 403, 404, 502])
def test_a_proxys_page_is_summed_up_and_never_taken_for_an_answer(binary, scripted, status):
    in_turn(scripted, lambda exchange: exchange.reply(status, PAGE, {"Content-Type": "text/html"}))
    message = binary.json(LIST, code=1)["error"]["message"]
    assert f"HTTP {status}" in message
    assert message.endswith("(a proxy's?): Blocked Ask the network team [2J")


def test_another_kind_is_not_an_empty_list(binary, scripted):
    in_turn(scripted, {"kind": "Status", "message": "sign in first"})
    assert "sign in first" in binary(LIST, code=1).stderr


def stall_midway(exchange):
    exchange._send_head(200, {"Content-Length": 1000})
    exchange.hang()


@pytest.mark.parametrize("answer", [lambda exchange: exchange.hang(), stall_midway, pods(more="endless")])
def test_a_hung_request_ends_with_the_timeout(binary, scripted, answer):
    in_turn(scripted, answer)
    error = binary.json(LIST, "--timeout=0.7", code=5, timeout=25)["error"]
    assert f"timed out waiting for the Kubernetes API at {scripted.url}" in error["message"]


@pytest.mark.parametrize("proxy", [None, "http", "https", "socks5"])
def test_a_hung_handshake_ends_with_the_timeout(client, proxy):
    with unused_socket() as silent:
        silent.listen()
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        cli = client({"server": f"https://{address}", "proxy-url": proxy and f"{proxy}://{address}"})
        assert cli.json(LIST, "--timeout=0.5", code=5, timeout=25)["error"]["code"] == "timeout"


def test_ctrl_c_ends_a_hung_request(binary, scripted):
    in_turn(scripted, lambda exchange: exchange.hang())
    with binary.start(LIST, "--timeout=10m") as command:
        eventually(lambda: scripted.exchanges, pause=0.02)
        assert command.interrupt() == 130
