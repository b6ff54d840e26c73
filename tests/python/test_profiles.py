import socket
import traceback

import pytest

from spark_on_k8s.connect import ConnectError, ConnectProfile


def test_a_file_is_read_as_people_save_it(tmp_path):
    text = '\ufeff[profiles.lab]\r\nendpoint = "sc://spark.example.com"\r\nuser_id = "a b"\r\n'
    (tmp_path / "connect.toml").write_bytes(text.encode())
    profile = ConnectProfile.from_file("connect.toml", profile="lab")
    assert profile == ConnectProfile("sc://spark.example.com:15002", user_id="a b")
    assert profile.connection_string() == "sc://spark.example.com:15002/;use_ssl=true;user_id=a%20b"
    with pytest.raises(ConnectError, match="choose one of lab"):
        ConnectProfile.from_file("connect.toml")


def test_plaintext_beyond_loopback_must_be_asked_for():
    with pytest.raises(ValueError, match="allow_insecure"):
        ConnectProfile("sc://spark.example.com:15002", tls=False)


def test_the_token_is_in_the_url_but_not_in_its_repr(monkeypatch):
    profile = ConnectProfile("sc://127.0.0.1:15002", tls=False, token_env="LAB_TOKEN")
    with pytest.raises(ConnectError, match="token_env names is not set"):
        profile.connection_string()
    monkeypatch.setenv("LAB_TOKEN", "hunter=2")
    url = profile.connection_string()
    assert url == "sc://127.0.0.1:15002/;authorization=Bearer%20hunter%3D2"
    assert "hunter" not in repr(url) + repr(profile)


def test_a_token_pasted_into_the_endpoint_is_not_quoted_back():
    with pytest.raises(ConnectError, match="no parameters or credentials") as caught:
        ConnectProfile("sc://spark.example.com/;token=hunter2")
    assert "hunter2" not in str(caught.value)


def test_a_server_that_is_not_there_is_named_without_the_token(monkeypatch):
    monkeypatch.setenv("LAB_TOKEN", "hunter" + "2")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        endpoint = f"sc://127.0.0.1:{unheard.getsockname()[1]}"
        profile = ConnectProfile(endpoint, tls=False, token_env="LAB_TOKEN")
        with pytest.raises(ConnectError, match=f"{endpoint} did not answer in 2 s") as caught:
            profile.session(timeout=2)
        with pytest.raises(ConnectError, match=endpoint):
            profile.probe(timeout=2)
    verbose = traceback.TracebackException.from_exception(caught.value, capture_locals=True)
    text = "".join(verbose.format())
    assert "<redacted>" in text and "hunter2" not in text
