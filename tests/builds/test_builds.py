"""The builds with other compilers, libraries and sanitizers. Each script also runs alone."""

import pytest

from support.cli import ROOT
from support.programs import run

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]


def run_script(name, part):
    run(ROOT / "scripts" / name, part, cwd=ROOT)


def test_conda_forges_libraries():
    run_script("platforms.sh", "conda")


def test_libcxx():
    run_script("platforms.sh", "libc++")
    symbols = run("nm", "--dynamic", "--undefined-only", ROOT / "build/libcxx/spark-on-k8s")
    assert "_ZNSt3__1" in symbols
    assert "GLIBCXX" not in symbols


def test_every_source_compiles_for_macos():
    run_script("platforms.sh", "macos")


def test_address_and_undefined_behaviour_sanitizers():
    run_script("sanitize.sh", "address")


def test_fuzzing():
    run_script("sanitize.sh", "fuzz")


def test_thread_sanitizer(cluster):
    run_script("sanitize.sh", "thread")
