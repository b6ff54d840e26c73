"""Images in the local cluster's password-protected registry."""

import hashlib
import json
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from support.cli import ROOT, Cli
from support.pythons import with_network


def registry(*arguments):
    done = subprocess.run([ROOT / "sandbox/registry", *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-8000:]
    return done.stdout.strip()


def add_pull_secret(namespace, name):
    """Starts the registry, puts its login in a Secret, and returns its address."""
    config = registry("start")
    namespace.create(
        "Secret", name, type="kubernetes.io/dockerconfigjson", stringData={".dockerconfigjson": config}
    )
    (address,) = json.loads(config)["auths"]
    return address


def build_image(cluster, name, *options):
    """Builds what `image init OPTIONS` writes for the local Spark image, pushes it, and returns its name."""
    with tempfile.TemporaryDirectory() as home:
        cli = Cli(home, **with_network(cluster))
        cli("image init context --python", sys.executable, "--spark-image", cluster.image, *options)
        return registry("push", Path(home, "context"), name)


def fast_start_image(cluster):
    """The name of a fast-start image that every node holds. Only the first call builds it."""
    image = build_image(cluster, "spark-fast", "--no-packages", "--fast-start")
    registry("preload", image)
    return image


def slow_image(cluster):
    """One that no node has, and that takes 30 seconds to pull."""
    return registry("slow", cluster.plain_image)


def make_wheel(folder, name, version, files, requires=(), tag="py3-none-any"):
    """Writes a pure-Python wheel, the same bytes each time, and returns its line for a requirements file."""
    stem = f"{name.replace('-', '_')}-{version}"
    needs = "".join(f"Requires-Dist: {need}\n" for need in requires)
    needs += "".join(f"Provides-Extra: {extra}\n" for extra in re.findall(r"extra == '(\w+)'", needs))
    files = {
        **files,
        f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    record = f"{stem}.dist-info/RECORD"
    files[record] = "".join(f"{path},,\n" for path in [*files, record])
    folder.mkdir(exist_ok=True)
    wheel = folder / f"{stem}-{tag}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, text in files.items():
            archive.writestr(zipfile.ZipInfo(path), text)
    return f"{name}=={version} --hash=sha256:{hashlib.sha256(wheel.read_bytes()).hexdigest()}\n"
