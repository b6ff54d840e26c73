"""Builds a class-data archive that shortens the start of this image's Spark drivers and executors.

It runs as root while the image is built, and needs only loopback. It starts a Connect server against a
stand-in Kubernetes API, runs queries, and archives the classes that the two JVMs loaded.
"""

import json
import os
import re
import secrets
import shlex
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from connect_call import run_query
from stand_in_api import Pod, StandInApi

OUTPUT = Path("/opt/fast-start")
ARCHIVE = OUTPUT / "spark.jsa"
JDK = Path(os.environ["JAVA_HOME"])
JAVA = JDK / "bin/java"
JARS = Path(os.environ["SPARK_HOME"], "jars")
PATIENCE_SECONDS = 600  # builds for another processor run under emulation
QUERIES = (
    "SELECT TRANSFORM(id) USING 'cat; python3 -V' AS (line) FROM range(0,100,1,1)",
    "SELECT id % 7 AS k, sum(a.id), count(*) FROM range(0,100,1,2) a JOIN range(50) USING (id)"
    " GROUP BY k ORDER BY k",
)


class Training:
    """The JVMs of one training run, each listing the classes that it loads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.log = folder / "log"
        self.log.touch()
        self.processes: list[subprocess.Popen[bytes]] = []

    def run(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as unused:
            port = unused.getsockname()[1]
        token = secrets.token_hex()
        self.start_driver(StandInApi(self.folder, self.start_executor), port, token)
        self.wait_for_driver(port)
        for sql in QUERIES:
            run_query(port, token, sql, PATIENCE_SECONDS)

    def start(self, arguments: list[str], variables: dict[str, str]) -> None:
        # Spark's Kubernetes client would send even its loopback calls to the build's proxy.
        inherited = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        with self.log.open("ab") as log:
            self.processes.append(
                subprocess.Popen(
                    ["/opt/entrypoint.sh", *arguments],
                    env={**inherited, **variables, "SPARK_LOCAL_IP": "127.0.0.1"},
                    cwd=self.folder,
                    stdout=log,
                    stderr=log,
                )
            )

    def start_driver(self, api: StandInApi, port: int, token: str) -> None:
        template = self.folder / "template.json"
        template.write_text(
            json.dumps({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "executor"}]}})
        )
        settings = {
            "master": f"k8s://https://127.0.0.1:{api.server_port}",
            "authenticate": "true",
            "connect.grpc.binding.address": "127.0.0.1",
            "connect.grpc.binding.port": port,
            "driver.host": "127.0.0.1",
            "driver.extraJavaOptions": f"-XX:DumpLoadedClassList={self.folder}/driver.classes",
            "executor.extraJavaOptions": f"-XX:DumpLoadedClassList={self.folder}/executor.classes",
            "executor.instances": 1,
            "kubernetes.authenticate.caCertFile": api.certificate,
            "kubernetes.authenticate.oauthToken": "unused",
            "kubernetes.container.image": "unused",
            "kubernetes.driver.pod.name": "driver",
            "kubernetes.driver.ownPersistentVolumeClaim": "false",
            "kubernetes.executor.disableConfigMap": "true",
            "kubernetes.executor.enableApiPolling": "false",
            "kubernetes.executor.podTemplateFile": template,
            "scheduler.minRegisteredResourcesRatio": 0,
        }
        self.start(
            ["driver", "--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
            + [f"--conf=spark.{key}={value}" for key, value in settings.items()]
            + ["spark-internal"],
            {"SPARK_DRIVER_BIND_ADDRESS": "127.0.0.1", "SPARK_CONNECT_AUTHENTICATE_TOKEN": token},
        )

    def start_executor(self, pod: Pod) -> None:
        declared = pod["spec"]["containers"][0]["env"]
        variables = {entry["name"]: entry["value"] for entry in declared if "value" in entry}
        variables["SPARK_EXECUTOR_POD_IP"] = "127.0.0.1"
        variables["SPARK_EXECUTOR_POD_NAME"] = pod["metadata"]["name"]
        variables["SPARK_LOCAL_DIRS"] = str(self.folder)
        self.start(["executor"], variables)

    def wait_for_driver(self, port: int) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.processes[0].poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return
            time.sleep(0.2)
        raise RuntimeError("the Connect server did not start")

    def stop(self) -> None:
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            process.wait(PATIENCE_SECONDS)

    def loaded_classes(self) -> str:
        """Merge both lists, without their clashing ids and the classes of custom loaders."""
        lines = [
            re.sub(r" id: \d+$", "", line)
            for role in ("driver", "executor")
            for line in (self.folder / f"{role}.classes").read_text().splitlines()
            if " source: " not in line
        ]
        return "\n".join(dict.fromkeys(lines)) + "\n"


def dump_archive(class_list: Path, class_path: str) -> None:
    OUTPUT.mkdir()
    options = [f"-XX:SharedArchiveFile={ARCHIVE}", "-Xmx1g", "-cp", class_path]
    # Only under G1 does the archive also hold the JDK's start-up objects.
    dump = ["-Xshare:dump", "-XX:+UseG1GC", f"-XX:SharedClassListFile={class_list}"]
    subprocess.run([JAVA, *dump, "-Xlog:disable", "-Xlog:all=error", *options], check=True)
    subprocess.run([JAVA, "-Xshare:on", *options, "-version"], check=True)  # fails unless it is usable


def install_java_home(class_path: str) -> None:
    """Mirror the JDK with links, but for a `java` that starts Spark from the archive."""
    home = OUTPUT / "jdk"
    (home / "bin").mkdir(parents=True)
    for entry in [*JDK.iterdir(), *JDK.glob("bin/*")]:
        if entry not in (JAVA, JAVA.parent):
            (home / entry.relative_to(JDK)).symlink_to(entry)
    values = {
        "java": JAVA,
        "wildcard": JARS / "*",
        "launcher": next(JARS.glob("spark-launcher_*.jar")),
        "archive": ARCHIVE,
        "archived": class_path,
    }
    script = Path(__file__).with_name("java.sh").read_text()
    for name, value in values.items():
        script = script.replace(f"@{name}@", shlex.quote(str(value)))
    (home / "bin/java").write_text(script)
    (home / "bin/java").chmod(0o755)


def main() -> None:
    if OUTPUT.exists():
        sys.exit("fast start: the base image has an archive already; build on it without --fast-start")
    os.umask(0o022)
    # Spark itself puts slf4j-api first on the driver's class path.
    jars = sorted(JARS.glob("*.jar"), key=lambda jar: (not jar.match("slf4j-api-*"), jar))
    class_path = ":".join(map(str, jars))
    with tempfile.TemporaryDirectory() as name:
        training = Training(Path(name))
        training.folder.chmod(0o777)  # the entrypoint of apache/spark drops root
        try:
            training.run()
        except (OSError, RuntimeError) as error:
            sys.exit(f"{training.log.read_text(errors='replace')}\nfast start: {error}")
        finally:
            training.stop()
        class_list = training.folder / "all.classes"
        class_list.write_text(training.loaded_classes())
        dump_archive(class_list, class_path)
    install_java_home(class_path)


if __name__ == "__main__":
    main()
