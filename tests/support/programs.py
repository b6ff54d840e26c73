"""Runs the programs around the product: installers, compilers and the like."""

import subprocess

from support.cli import ROOT

VERSION = (ROOT / "VERSION").read_text().strip()


def run(*command, code=0, **options):
    """Its standard output, after checking the exit code."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == code, f"exit {done.returncode}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def install_debian(*packages):
    run("bash", "-c", 'source scripts/setup.sh && install_debian "$@"', "-", *packages, cwd=ROOT)
