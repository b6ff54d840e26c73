"""The Python index and the Maven repository in the local cluster's network."""

from pathlib import Path

from support.cli import ROOT
from support.cluster import exported, run_script

SCRIPT = ROOT / "sandbox/mirrors"


class Mirrors:
    def __init__(self):
        values = exported(SCRIPT)
        self.open = values["SANDBOX_MIRRORS"]
        self.private = values["SANDBOX_PRIVATE_MIRRORS"]
        self.authority = Path(values["SANDBOX_MIRRORS_CA"])
        self.login = values["SANDBOX_MIRRORS_LOGIN"]

    def add_python(self, *arguments):
        run_script(SCRIPT, "add-python", *arguments)

    def add_maven(self, *packages):
        run_script(SCRIPT, "add-maven", *packages)
