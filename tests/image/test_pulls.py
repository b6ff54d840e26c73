"""What `wait` says while the registry refuses an image. None of these needs the image to exist."""

from support.cluster import SMALL
from support.images import add_pull_secret


def test_wait_names_each_reason_for_a_failed_pull_as_it_happens(cli, cluster, namespace):
    image = add_pull_secret(namespace, "login") + "/spark-ml:no-such-tag"
    cases = {
        "image_pull_denied": [],
        "pull_secret_missing": ["--image-pull-secret", "logon"],
        "image_not_found": ["--image-pull-secret", "login"],
    }
    for code, options in cases.items():
        cli(
            f"connect server create --receipt-file {code}.json --timeout 2m -n",
            namespace,
            "--image",
            image,
            *SMALL,
            *options,
        )
    shown = {}
    for code in cases:
        with cli.start(f"connect server wait {code}.json --timeout 10m") as waiting:
            waiting.expect(f"[{code}]", 120)
            assert waiting.interrupt() == 130
            shown[code] = waiting.stderr
    assert "[image_not_found]" not in shown["image_pull_denied"] + shown["pull_secret_missing"]
    assert "logon" in shown["pull_secret_missing"]
    assert "[image_pull_denied]" not in shown["image_not_found"]
    assert "no-such-tag" in shown["image_not_found"]
