"""Runs the binary as a user would."""

import contextlib
import json
import os
import queue
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("SOK_BINARY", ROOT / "build/spark-on-k8s"))


def eventually(condition, seconds=60, pause=0.3):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(pause)
    return value


class Result(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)


class Background:
    """A command that keeps running; its output can be read as it comes."""

    def __init__(self, command, **options):
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )
        self.stdout = self.stderr = ""
        self._documents = queue.Queue()
        self._readers = [
            threading.Thread(target=self._read, args=[name], daemon=True) for name in ("stdout", "stderr")
        ]
        for reader in self._readers:
            reader.start()

    def _read(self, name):
        for line in getattr(self.process, name):
            setattr(self, name, getattr(self, name) + line)
            if name == "stdout" and line == "}\n" and self.stdout.startswith("{"):
                self._documents.put(json.loads(self.stdout))
        if name == "stdout":
            self._documents.put(None)

    def document(self, seconds=240):
        """The JSON document, once it is printed."""
        document = self._documents.get(timeout=seconds)
        assert document is not None, self.stderr
        return document

    def expect(self, text, seconds=240):
        """Waits for `text` on either stream."""
        eventually(lambda: text in self.stdout + self.stderr or not self._readers[1].is_alive(), seconds, 0.1)
        assert text in self.stdout + self.stderr, self.stderr

    def wait(self, seconds=120):
        code = self.process.wait(seconds)
        for reader in self._readers:
            reader.join(5)
        return code

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


class Cli:
    """The binary with a home of its own, and with no kubectl, Java or Python on PATH."""

    def __init__(self, home, kubeconfig=None, **variables):
        self.home = Path(home)
        self.env = {"HOME": str(home), "PATH": "/nonexistent", **variables}
        self.env |= {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
        if kubeconfig:
            self.env["KUBECONFIG"] = str(kubeconfig)
        self.program, self.package = [str(BINARY)], ROOT / "python"

    def command(self, words, *arguments):
        return [*self.program, *words.split(), *map(str, arguments)]

    @contextlib.contextmanager
    def as_user(self, name):
        """The same binary and kubeconfig, in a home that this user of the machine owns."""
        with tempfile.TemporaryDirectory() as home:
            other = Cli(home, shutil.copy(self.env["KUBECONFIG"], home))
            other.program = ["/usr/bin/setpriv", f"--reuid={name}", shutil.copy(BINARY, home)]
            subprocess.run(["/bin/chown", "-R", name, home], check=True)
            yield other

    def __call__(self, words, *arguments, code=0, env=None, input="", timeout=300):
        """Runs `words` (split at spaces) and `arguments`, and checks the exit code unless `code` is None."""
        done = subprocess.run(
            self.command(words, *arguments),
            env=self.env | (env or {}),
            cwd=self.home,
            input=input,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert code in (None, done.returncode), (
            f"exit {done.returncode}\n{done.stderr}\n{done.stdout[-4000:]}"
        )
        return Result(done.args, done.returncode, done.stdout, done.stderr)

    def json(self, words, *arguments, **options):
        command, dash, flags = words.partition(" -")
        return self(f"{command} --output json{dash}{flags}", *arguments, **options).json

    def start(self, words, *arguments, env=None):
        return Background(self.command(words, *arguments), env=self.env | (env or {}), cwd=self.home)
