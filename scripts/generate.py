"""Writes the files that come from the tables of settings and findings, and from the protocol.

Usage: generate.py BINARY [--check]
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PARTS = {
    "python": "python/spark_on_k8s/_options.py",
    "protocol": "python/spark_on_k8s/_protocol.py",
    "options": "docs/options.md",
    "findings": "docs/troubleshooting.md",
}
GENERATED = re.compile(r"(?s)(?<=<!-- begin: ./dev generate -->\n).*(?=\n<!-- end -->)")


def protocol_text() -> str:
    with tempfile.NamedTemporaryFile("r", suffix=".py") as file:
        subprocess.check_call(["cmake", f"-DOUTPUT={file.name}", "-P", ROOT / "src/protocol/generate.cmake"])
        return file.read()


def current_text(binary: str, part: str, old: str) -> str:
    if part == "protocol":
        return protocol_text()
    printed = subprocess.check_output([binary, "reference", part], text=True)
    if part == "python":
        return printed
    before, after = GENERATED.split(old)
    return before + printed + after


def main() -> None:
    for part, name in PARTS.items():
        old = (ROOT / name).read_text()
        new = current_text(sys.argv[1], part, old)
        if new != old and "--check" in sys.argv:
            sys.exit(f"{name} is out of date; run ./dev generate")
        if new != old:
            (ROOT / name).write_text(new)


if __name__ == "__main__":
    main()
