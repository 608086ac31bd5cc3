"""Sweeps that try every way to go wrong are slow, so by default they try a sample."""

import itertools
import os

import pytest

from tests.cloud.nova_helpers import MISHAPS
from tests.support.process import Crashed

_EXHAUSTIVE = bool(os.environ.get("HOTPLATE_TEST_EXHAUSTIVE"))

mishaps = pytest.mark.parametrize("mishap", MISHAPS if _EXHAUSTIVE else ["lost reply"])


def crashing_at_commits(project, command):
    """Yield each time that the command has been cut short and carried on, or has run through."""
    for commit in itertools.count(2, 1 if _EXHAUSTIVE else 7):  # The first is the request's own.
        project.crash_at_commit = project.commits + commit
        try:
            command()
        except Crashed:
            project.crash_at_commit = None
            project.resume()
            yield
        else:
            project.crash_at_commit = None
            assert commit > 2, "it never crashed"
            yield
            return
