"""The kubeconfigs that kubectl and the binary both get. $NAMES are the values in world.py."""

import json

import yaml

from parity.case import CLUSTER, MAIN, NO_CA, OTHER, TOKEN, Case, listed, pair, plugin
from parity.configs import V1, V1BETA1, credential, jwt, kubeconfig, oidc

ALICE = pair("ALICE")
AS_ROBOT = kubeconfig(CLUSTER, TOKEN, MAIN)
AS_ALICE = kubeconfig(CLUSTER, ALICE, OTHER, name="second")
TWO_CONTEXTS = AS_ROBOT | {key: AS_ROBOT[key] + AS_ALICE[key] for key in ("clusters", "users", "contexts")}
ANCHORED = """
x-login: &login {token: $TOKEN}  # not a field of a kubeconfig
current-context: main
clusters: [{name: main, cluster: {server: "https://$API", insecure-skip-tls-verify: yes}}]
contexts: [{name: main, context: {cluster: main, user: main, namespace: $MAIN}}]
users: [{name: main, user: {<<: *login}}]
"""

FILES = [
    Case(
        "the default file",
        files={".kube/config": AS_ALICE},
        env={"KUBECONFIG": None},
        identity="$ALICE",
        namespace="$OTHER",
    ),
    Case("an empty KUBECONFIG", files={".kube/config": AS_ROBOT}, env={"KUBECONFIG": ""}),
    Case("JSON", files={"c.json": AS_ROBOT}, env={"KUBECONFIG": "c.json"}),
    Case("anchors and YAML 1.1", files={"kube/config": ANCHORED}),
    Case("CRLF and a byte-order mark", files={"kube/config": "\ufeff" + ANCHORED.replace("\n", "\r\n")}),
    Case("--kubeconfig", "$ALICE", "$OTHER", files={"c": AS_ALICE}, arguments=("--kubeconfig", "c")),
    Case(
        "--kubeconfig is not merged",
        error='no cluster "main"',
        files={"c": kubeconfig(context=MAIN)},
        arguments=("--kubeconfig", "c"),
    ),
    Case(
        "--kubeconfig must exist",
        error="cannot read the kubeconfig absent",
        arguments=("--kubeconfig", "absent"),
    ),
    Case(
        "--context",
        "$ALICE",
        "$OTHER",
        files={"kube/config": TWO_CONTEXTS},
        arguments=("--context", "second"),
    ),
    Case("an unknown --context", error="did you mean", arguments=("--context", "mains")),
    Case(
        "no current context",
        error="no current-context",
        **listed(kubeconfig(CLUSTER, TOKEN, MAIN, current=False)),
    ),
    Case("no namespace", namespace="default", context={"namespace": None}),
    Case(
        "POD_NAMESPACE outside a pod",
        namespace="default",
        context={"namespace": None},
        env={"POD_NAMESPACE": "$MAIN"},
    ),
    Case(
        "a list with one kind in each file",
        **listed(kubeconfig(CLUSTER), kubeconfig(user=TOKEN), kubeconfig(context=MAIN)),
    ),
    Case(
        "the first current-context wins",
        "$ALICE",
        "$OTHER",
        **listed(kubeconfig(current=False), AS_ALICE, AS_ROBOT),
    ),
    Case("the first user wins whole", **listed(AS_ROBOT, kubeconfig(user=ALICE | {"as": "$GUEST"}))),
    Case("the first context wins whole", namespace="default", **listed(kubeconfig(context={}), AS_ROBOT)),
    Case("missing and empty files in a list", **listed(None, "", AS_ROBOT)),
    Case("empty and repeated entries in a list", env={"KUBECONFIG": ":kube/config::kube/config:"}),
    Case(
        "a list of missing files",
        error="names no file that exists",
        files={".kube/config": AS_ROBOT},
        env={"KUBECONFIG": "absent"},
    ),
    Case("a broken file in a list", error="list/1", **listed(AS_ROBOT, "users: [")),
    Case(
        "a name twice in one file",
        error="a second user",
        **listed(AS_ROBOT | {"users": AS_ROBOT["users"] * 2}),
    ),
    Case("a broken entry that is not used", **listed(AS_ROBOT, kubeconfig({}, {"exec": {}}, name="second"))),
    Case("a cluster that is not defined", error='no cluster "gone"', context={"cluster": "gone"}),
    Case("a user that is not defined", error='no user "gone"', context={"user": "gone"}),
    Case(
        "paths relative to each file",
        "$ALICE",
        cluster=NO_CA | {"certificate-authority": "../tls/ca.crt"},
        files={
            "tls/ca.crt": "$CA",
            "me/config": kubeconfig(user={"client-certificate": "my.crt", "client-key": "./keys/my key"}),
            "me/my.crt": "$ALICE_CRT",
            "me/keys/my key": "$ALICE_KEY",
        },
        env={"KUBECONFIG": "me/config:kube/config"},
        streams=True,
    ),
    Case(
        "a path through a folder that is absent",
        user={"tokenFile": "absent/../token"},
        files={"kube/token": "$TOKEN"},
    ),
]

LOGINS = [
    Case("a token"),
    Case("a wrong token", error="does not accept the credentials", user={"token": "not-a-token"}),
    Case("a token file", user={"tokenFile": "$HOME/token"}, files={"token": "$TOKEN\r\n"}),
    Case(
        "a token file beats a token",
        user={"token": "stale", "tokenFile": "token"},
        files={"kube/token": "$TOKEN"},
    ),
    Case("a token stands in for a missing file", user=TOKEN | {"tokenFile": "absent"}),
    Case(
        "a token stands in for an empty file", user=TOKEN | {"tokenFile": "token"}, files={"kube/token": ""}
    ),
    Case("a missing token file", error="cannot read the token file", user={"tokenFile": "absent"}),
    Case("an empty token file", error="is empty", user={"tokenFile": "token"}, files={"kube/token": "\n"}),
    Case(
        "a token and a password",
        error="cannot be given together",
        user=TOKEN | {"username": "me", "password": "$PASSWORD"},
    ),
    Case(
        "a token file and a password",
        error="cannot be given together",
        user={"tokenFile": "token", "username": "me", "password": "$PASSWORD"},
        files={"kube/token": "$TOKEN"},
    ),
    Case("an EC certificate", "$ALICE", user=ALICE),
    Case("an RSA certificate", "$ALICE", user=pair("RSA")),
    Case("a certificate with its intermediate", "$ALICE", user=pair("CHAINED")),
    Case(
        "certificate and key in one file",
        "$ALICE",
        user={"client-certificate": "pem", "client-key": "pem"},
        files={"kube/pem": "$ALICE_KEY$ALICE_CRT"},
    ),
    Case("a certificate and a token", "$ALICE", user=ALICE | TOKEN),
    Case("a key without a certificate", user=TOKEN | {"client-key-data": "$ALICE_KEY_DATA"}),
    Case(
        "a certificate without a key", error="client-key is missing", user=ALICE | {"client-key-data": None}
    ),
    Case(
        "another certificate's key",
        error="belong together",
        user=ALICE | {"client-key-data": "$USER_KEY_DATA"},
    ),
    Case("a certificate from a stranger", error="does not accept the credentials", user=pair("STRANGER")),
    Case(
        "a file and its data twin",
        error="cannot be given together",
        user=ALICE | {"client-key": "key"},
        files={"kube/key": "$ALICE_KEY"},
    ),
    Case("impersonation", "$ALICE", user=pair("USER") | {"as": "$ALICE"}, streams=True),
    Case("impersonation of a group", "$GUEST", user=pair("USER") | {"as": "$GUEST", "as-groups": ["$TEAM"]}),
    Case("impersonation that is not allowed", error="cannot impersonate", user=TOKEN | {"as": "$ALICE"}),
    Case("a group without a user", error="needs a user", user=pair("USER") | {"as-groups": ["$TEAM"]}),
    # A service account's token is a JWT with an expiry too, so it can stand in for an id-token.
    Case("oidc", user=oidc("$TOKEN"), streams=True),
    Case("oidc that has expired", error="run any kubectl command", user=oidc(jwt(exp=1))),
    Case("the removed gcp provider", error="gke-gcloud-auth-plugin", user={"auth-provider": {"name": "gcp"}}),
]

GOOD = credential(token="$TOKEN")
PLUGINS = [
    Case("a plugin on PATH", **plugin(GOOD)),
    Case("a plugin beside the kubeconfig", **plugin(GOOD, at="kube/tools/login", command="tools/login")),
    Case(
        "a v1beta1 plugin with arguments and variables",
        streams=True,
        env={"PROFILE": "inherited", "REGION": "inherited"},
        **plugin(
            credential(V1BETA1, 3600, token="$TOKEN"),
            '[ "$#/$1/$2/$3/$PROFILE/$REGION" = "3/get token//007/own/inherited" ] || exit 1',
            apiVersion=V1BETA1,
            interactiveMode=None,
            args=["get token", "", "007"],
            env=[{"name": "PROFILE", "value": "own"}],
        ),
    ),
    Case(
        "a plugin that gives a certificate",
        "$ALICE",
        streams=True,
        **plugin(credential(clientCertificateData="$CHAINED_CRT", clientKeyData="$CHAINED_KEY")),
    ),
    Case("a plugin whose token is past its expiry", **plugin(credential(seconds=-60, token="$TOKEN"))),
    Case("a plugin that prints YAML", **plugin(yaml.safe_dump(GOOD))),
    Case("a plugin that prints no kind", **plugin({"apiVersion": V1, "status": TOKEN})),
    Case("a token suppresses the plugin", **plugin(GOOD, "exit 1", user=TOKEN)),
    Case("a certificate suppresses the plugin", "$ALICE", **plugin(GOOD, "exit 1", user=ALICE)),
    Case(
        "a plugin that is absent",
        error="Install it with\nsome command",
        **plugin(GOOD, command="absent", installHint="Install it with\nsome command"),
    ),
    Case(
        "a plugin that fails", error="session has ended", **plugin(GOOD, "echo session has ended >&2; exit 3")
    ),
    Case("a plugin that prints a bare token", error="printed no ExecCredential", **plugin("$TOKEN")),
    Case(
        "a plugin that prints broken JSON", error="printed no ExecCredential", **plugin(json.dumps(GOOD)[:-1])
    ),
    Case(
        "a plugin that answers in another version",
        error="answered in",
        **plugin(credential(V1BETA1, token="$TOKEN")),
    ),
    Case("a plugin that gives nothing", error="neither a token", **plugin(credential())),
    Case(
        "a plugin that gives no key",
        error="only one of",
        **plugin(credential(clientCertificateData="$ALICE_CRT")),
    ),
    Case("a v1alpha1 plugin", error="v1 or v1beta1", **plugin(GOOD, apiVersion=V1 + "alpha1")),
    Case("a v1 plugin without a mode", error="interactiveMode", **plugin(GOOD, interactiveMode=None)),
    Case(
        "a plugin that needs a terminal", error="needs a terminal", **plugin(GOOD, interactiveMode="Always")
    ),
    Case("plugin arguments that are no list", error="must be a list", **plugin(GOOD, args="get token")),
    Case("a plugin and a provider", error="cannot be given together", **plugin(GOOD, user=oidc("$TOKEN"))),
]

BY_NAME = {"server": "https://localhost:$API_V4_PORT", "tls-server-name": "kubernetes.default"}
IPV6 = {"server": "https://[::1]:$API_V6_PORT", "tls-server-name": "kubernetes"}
GATEWAY = {"server": "$GATEWAY$PREFIX", "certificate-authority-data": "$GATEWAY_CA_DATA"}
PLAIN = NO_CA | {"server": "http://$KUBECTL_PROXY"}
SYSTEM_CA = {"files": {"roots/ca.crt": "$CA"}, "env": {"SSL_CERT_FILE": "$HOME/roots/ca.crt"}}

SERVERS = [
    Case("a bundle of authorities", cluster={"certificate-authority-data": "$BUNDLE_DATA"}),
    Case(
        "another authority",
        error="certificate-authority",
        cluster={"certificate-authority-data": "$STRANGER_CRT_DATA"},
    ),
    Case(
        "an authority that is not PEM",
        error="must be PEM",
        cluster={"certificate-authority-data": "aGVsbG8="},
    ),
    Case("no authority", error="certificate-authority", cluster=NO_CA),
    Case("the system's authorities", cluster=NO_CA, **SYSTEM_CA),
    Case(
        "the system's authorities do not add to the kubeconfig's",
        error="certificate-authority",
        cluster={"certificate-authority-data": "$STRANGER_CRT_DATA"},
        **SYSTEM_CA,
    ),
    Case("no verification", cluster=NO_CA | {"insecure-skip-tls-verify": True}),
    Case(
        "no verification and an authority",
        error="cannot be given together",
        cluster={"insecure-skip-tls-verify": True},
    ),
    Case("no compression", cluster={"disable-compression": True}),
    Case(
        "a name that the certificate lacks",
        error="tls-server-name",
        cluster=BY_NAME | {"tls-server-name": None},
    ),
    Case("tls-server-name", cluster=BY_NAME),
    Case("tls-server-name that is an address", cluster=BY_NAME | {"tls-server-name": "$API_HOST"}),
    Case("a wrong tls-server-name", error="tls-server-name", cluster={"tls-server-name": "other.invalid"}),
    Case("an IPv6 literal", cluster=IPV6, streams=True),
    Case("a trailing slash", cluster={"server": "https://$API/"}),
    Case("a path", cluster=GATEWAY, streams=True),
    Case("an untidy path", cluster=GATEWAY | {"server": "$GATEWAY/$PREFIX/?a=b#c"}),
    Case("a wrong path", error="no such cluster", cluster=GATEWAY | {"server": "$GATEWAY/k8s"}),
    Case("kubectl proxy", "user", cluster=PLAIN, streams=True),
    Case("kubectl proxy with a user that is not defined", "user", cluster=PLAIN, context={"user": "gone"}),
    Case("no scheme means http", "user", cluster={"server": "$KUBECTL_PROXY"}),
    Case("no server", error="server is missing", cluster={"server": None}),
    Case("a closed port", error="cannot reach", cluster={"server": "https://$CLOSED"}),
]

HTTP, SOCKS = {"proxy-url": "http://$HTTP"}, {"proxy-url": "socks5://$SOCKS"}
FROM_ENV = {"HTTPS_PROXY": "http://$HTTP"}

PROXIES = [
    Case("an HTTP proxy", via="HTTP", cluster=HTTP),
    Case("an HTTPS proxy", via="HTTPS", cluster={"proxy-url": "https://$HTTPS"}, streams=True),
    Case("a SOCKS proxy", via="SOCKS", cluster=SOCKS),
    Case(
        "an HTTP proxy with a password",
        via="HTTP_LOGIN",
        cluster={"proxy-url": "http://me:$PASSWORD@$HTTP_LOGIN/"},
        streams=True,
    ),
    Case(
        "a SOCKS proxy with a password",
        via="SOCKS_LOGIN",
        cluster={"proxy-url": "socks5://me:$ODD_PASSWORD@$SOCKS_LOGIN"},
        streams=True,
    ),
    Case(
        "an HTTP proxy without its password",
        via="HTTP_LOGIN",
        error="user:password@",
        cluster={"proxy-url": "http://$HTTP_LOGIN"},
    ),
    Case(
        "an HTTP proxy with a wrong password",
        via="HTTP_LOGIN",
        error="user:password@",
        cluster={"proxy-url": "http://me:$ODD_PASSWORD@$HTTP_LOGIN"},
    ),
    Case(
        "a SOCKS proxy with a wrong password",
        via="SOCKS_LOGIN",
        error="rejected",
        cluster={"proxy-url": "socks5://me:$PASSWORD@$SOCKS_LOGIN"},
    ),
    Case(
        "a proxy that is down",
        error="through http://127.0.0.1",
        cluster={"proxy-url": "http://me:$PASSWORD@$CLOSED"},
    ),
    Case(
        "a proxy of another kind",
        error="proxy-url must be",
        cluster={"proxy-url": "socks4://me:$PASSWORD@$SOCKS"},
    ),
    Case(
        "a proxy with a broken port",
        error="proxy-url must be",
        cluster={"proxy-url": "http://me:$PASSWORD@127.0.0.1:x"},
    ),
    Case("tls-server-name through HTTP", via="HTTP", cluster=BY_NAME | HTTP, streams=True),
    Case("tls-server-name through SOCKS", via="SOCKS", cluster=BY_NAME | SOCKS),
    Case("IPv6 through SOCKS", via="SOCKS", cluster=IPV6 | SOCKS),
    Case("plain HTTP through a proxy", "user", via="HTTP", cluster=PLAIN | HTTP),
    Case(
        "proxy-url beats the environment",
        via="SOCKS",
        cluster=SOCKS,
        env=FROM_ENV | {"NO_PROXY": "*", "no_proxy": "*"},
    ),
    Case("HTTPS_PROXY", via="HTTP", env=FROM_ENV, streams=True),
    Case("https_proxy without a scheme", via="HTTP_LOGIN", env={"https_proxy": "me:$PASSWORD@$HTTP_LOGIN"}),
    Case(
        "HTTPS_PROXY beats https_proxy",
        via="SOCKS",
        env={"HTTPS_PROXY": "socks5h://$SOCKS", "https_proxy": "http://$HTTP"},
    ),
    Case(
        "other proxy variables",
        env=dict.fromkeys(["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"], "http://$HTTP"),
    ),
    Case("HTTPS_PROXY and localhost", cluster=BY_NAME, env=FROM_ENV),
    Case("HTTPS_PROXY and IPv6 loopback", cluster=IPV6, env=FROM_ENV),
    Case("NO_PROXY with the address", env=FROM_ENV | {"NO_PROXY": "example.com, $API_HOST"}),
    Case("NO_PROXY with the port", env=FROM_ENV | {"no_proxy": "$API"}),
    Case("NO_PROXY with a network", env=FROM_ENV | {"NO_PROXY": "10.0.0.0/8"}),
    Case("NO_PROXY with a star", env=FROM_ENV | {"NO_PROXY": "example.com,*"}),
    Case("NO_PROXY that misses", via="HTTP", env=FROM_ENV | {"NO_PROXY": "$API_HOST:1,10.0.0.0/16,.0.1,,"}),
]

CASES = FILES + LOGINS + PLUGINS + SERVERS + PROXIES
