"""Ends the run, with every thread's stack, when a test outlasts its timeout.

pytest-timeout interrupts a test once, and never after its first failure, so a clean-up could hang for ever.
"""

import faulthandler
import os

import pytest

GRACE_SECONDS = 60
TERMINAL = pytest.StashKey()


def pytest_configure(config):
    config.stash[TERMINAL] = os.dup(2)  # before tests' output is captured


def arm(item):
    marker = item.get_closest_marker("timeout")
    seconds = marker.args[0] if marker else float(item.config.getini("timeout"))
    faulthandler.dump_traceback_later(seconds + GRACE_SECONDS, exit=True, file=item.config.stash[TERMINAL])


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    arm(item)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item):
    arm(item)
