"""The Python index and the Maven repository in the local cluster's network."""

from pathlib import Path

from support.cli import ROOT
from support.cluster import exported, run_script

SCRIPT = ROOT / "sandbox/mirrors"
# Where two dependencies disagree, Maven fetches the nearer version, and Spark's Ivy wants the newer one.
NEWER = {
    "io.delta:": ["org.slf4j:slf4j-api:2.0.13", "org.xerial.snappy:snappy-java:1.1.10.7"],
    ":spark-sql-kafka": [
        "at.yawk.lz4:lz4-java:1.11.0",
        "org.xerial.snappy:snappy-java:1.1.10.8",
        "org.slf4j:slf4j-api:2.0.17",
    ],
    ":hadoop-azure:": ["commons-codec:commons-codec:1.15"],
}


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
        extra = [newer for key, all_newer in NEWER.items() if key in str(packages) for newer in all_newer]
        run_script(SCRIPT, "add-maven", *packages, *extra)
