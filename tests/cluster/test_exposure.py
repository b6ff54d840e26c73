"""Who can reach a server, and what a reader of pod specs or of error messages learns."""

import http.client
import subprocess

import pytest

from support.spark import Neighbour, tunnel

GREET = r"""
exec 3<>/dev/tcp/$0/$1 && printf "$2" >&3 && head -c 9 <&3 | wc -c
"""
HTTP2_HELLO = r"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"
PAGE = r"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"
TOKEN = "ghp_0123456789abcdefSECRET"


def answers(up, user, host="127.0.0.1"):
    """Whether Connect, and the UI, answer that user."""

    def ask(url, words):
        command = ["/bin/bash", "-c", GREET, host, url.rsplit(":", 1)[1], words]
        return subprocess.run(command, user=user, cwd="/", capture_output=True, timeout=60).stdout == b"9\n"

    return ask(up.url, HTTP2_HELLO), ask(up.ui_url, PAGE)


def test_a_tunnel_admits_only_its_owner_unless_it_is_shared(shared):
    with tunnel(shared.cli, *shared.target) as up:
        assert answers(up, "root") == answers(up, "root", "::ffff:127.0.0.1") == (True, True)
        assert answers(up, "nobody") == answers(up, "nobody", "::ffff:127.0.0.1") == (False, False)
        up.expect("--share-tunnel")
    with tunnel(shared.cli, *shared.target, "--share-tunnel") as up:
        assert answers(up, "nobody") == (True, True)


def test_the_tunnel_of_an_ordinary_user_admits_that_user_and_root(shared, cluster):
    with (
        shared.cli.as_user("daemon") as cli,
        tunnel(cli, "a", "-n", shared.namespace, "--attach", shared.app_id) as up,
    ):
        assert answers(up, "daemon") == answers(up, "root") == (True, True)
        assert answers(up, "nobody") == (False, False)


def test_the_ui_answers_to_no_foreign_host(shared):
    with tunnel(shared.cli, *shared.target) as up:
        port = int(up.ui_url.rsplit(":", 1)[1])

        def status(host):
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
            connection.request("GET", "/api/v1/applications", headers={"hOsT": host})
            return connection.getresponse().status

        assert {status(host) for host in (f"127.0.0.1:{port}", "LocalHost:8080", "[::1]:9")} == {200}
        assert {
            status(host) for host in (f"rebound.example:{port}", "127.0.0.1.example", "localhost.example")
        } == {403}


def test_the_rpc_secret_is_in_no_pod_spec_and_goes_to_no_other_pod(shared):
    (executor,) = shared.namespace.executors(shared.app_id)
    name, address = (
        executor["metadata"]["name"],
        shared.namespace.get("pod", f"{shared.app_id}-driver")["status"]["podIP"],
    )
    secret = shared.namespace.kubectl("exec", name, "--", "bash", "-c", 'echo "$_SPARK_AUTH_SECRET"').strip()
    assert len(secret) >= 40
    visible = shared.namespace.kubectl("get", "pods,configmaps,events", "-o", "json")
    assert (
        secret
        not in visible
        + shared.namespace.kubectl("logs", name)
        + shared.cli("connect server logs", *shared.target).stdout
    )

    ask = ["bash", "-c", f"exec 3<>/dev/tcp/{address}/7078 && echo executor >&3 && cat <&3 && echo asked"]
    neighbour = Neighbour(shared.namespace, "stranger")
    try:
        assert neighbour.run(*ask).stdout == "asked\n"
    finally:
        shared.namespace.kubectl("delete", "pod", "stranger", "--now")
    assert shared.namespace.kubectl("exec", name, "--", *ask) == "asked\n"  # each executor gets it once


def test_sparks_own_rpc_turns_away_an_executor_with_another_secret(shared, namespace):
    address = shared.namespace.get("pod", f"{shared.app_id}-driver")["status"]["podIP"]
    join = f"""_SPARK_AUTH_SECRET=guess java -Dspark.authenticate=true -cp '/opt/spark/jars/*'
        org.apache.spark.executor.CoarseGrainedExecutorBackend --driver-url spark://CoarseGrainedScheduler@{address}:7077
        --executor-id 99 --hostname $(hostname -i) --cores 1 --app-id {shared.app_id}"""
    refused = Neighbour(namespace).run("bash", "-c", " ".join(join.split()))
    assert refused.returncode != 0
    assert "SaslException" in refused.stderr


@pytest.mark.parametrize("value", [TOKEN, f"{TOKEN}+/="])
def test_a_token_given_in_place_of_its_variables_name_is_never_shown(cli, cluster, namespace, value):
    options = [*cluster.unplaced, "--access", "token", "--token-from-secret", "a:b", "--token-env", value]
    (cli.home / "connect.toml").write_text(
        f'[profiles.default]\nendpoint = "sc://127.0.0.1:1"\ntoken_env = "{value}"'
    )
    for done in (
        cli("connect up -v --output json -n", namespace, *options, code=None),
        cli("connect check connect.toml --output json", code=None),
        cli("connect server plan --image spark --token-from-secret", value, code=None),
    ):
        assert done.returncode in (1, 2)
        assert "token" in done.stderr
        assert TOKEN not in done.stdout + done.stderr
