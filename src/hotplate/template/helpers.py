"""Runs users' regular expressions and yaql in helper processes.

Either can spend hours or gigabytes within one call into C, which nothing in this process could
stop. The system can stop a process.
"""

from __future__ import annotations

import atexit
import contextlib
import json
import math
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

from hotplate.problems import HotplateError
from hotplate.template.budget import Budget
from hotplate.template.data import OverLimit

_PROGRAM = Path(__file__).with_name("helper_main.py")
_INHERITED = ("LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPYCACHEPREFIX", "TZ")  # And no credential.
_MOST_IDLE = 4

_idle: list[subprocess.Popen[bytes]] = []


def ask(task: dict[str, Any], budget: Budget, most_s: float | None = None) -> dict[str, Any]:
    """Return the answer of `helper_main`. Raises OverLimit, or past `most_s` TimeoutError."""
    left_s, limits = budget.seconds_left(), budget.limits
    seconds = min(left_s, most_s or limits.compute_ms / 1000)
    request = json.dumps({**task, "seconds": seconds, "bytes": limits.helper_bytes})
    helper = _take_idle()
    answer = _answer(helper, request) if helper else None
    if helper is None or (answer and answer.get("is_out_of_memory")):
        # What others have left in its caches must not count against this one.
        answer = _answer(_start(), request)
    if answer is None:
        if seconds == most_s:
            budget.spend_time(seconds)
            raise TimeoutError
        if math.isfinite(left_s):
            budget.spend_time(left_s)  # Or a huge tree could wait for one after another.
        raise budget.out_of_time()
    budget.spend_time(answer["seconds"])
    if answer.get("is_out_of_memory"):
        raise OverLimit(f"it needs more memory than {limits.told('helper_bytes')}")
    return answer


def _answer(helper: subprocess.Popen[bytes], request: str) -> dict[str, Any] | None:
    """Return None if it ran out of time. The helper is then ended, or else kept for the next."""
    try:
        line = _exchange(helper, request)
    except BaseException:
        _end(helper)
        raise
    if not line:
        if (code := _end(helper)) != -signal.SIGPROF:
            raise HotplateError(f"The process for yaql and patterns ended with status {code}.")
        return None
    answer: dict[str, Any] = json.loads(line)
    if len(_idle) < _MOST_IDLE and not answer.get("is_out_of_memory"):
        _idle.append(helper)
    else:
        _end(helper)
    return answer


def _take_idle() -> subprocess.Popen[bytes] | None:
    with contextlib.suppress(IndexError):
        while (helper := _idle.pop()).poll() is not None:
            _end(helper)
        return helper
    return None


def _start() -> subprocess.Popen[bytes]:
    environ = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    # With one seed, a set in yaql has the same order in every process.
    environ |= {
        "PYTHONPATH": os.pathsep.join(map(str, filter(None, sys.path))),
        "PYTHONHASHSEED": "0",
    }
    try:
        return subprocess.Popen(
            [sys.executable, "-S", "-P", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environ,
            start_new_session=True,  # Ctrl-C is for its parent, with whose pipe it ends.
        )
    except OSError as error:
        message = f"Cannot start the process for yaql and patterns: {error.strerror}."
        raise HotplateError(message) from None


def _exchange(helper: subprocess.Popen[bytes], request: str) -> bytes:
    """Return nothing if it ends before it has answered."""
    assert helper.stdin and helper.stdout
    with contextlib.suppress(BrokenPipeError):  # It may have said why.
        helper.stdin.write(f"{request}\n".encode())
        helper.stdin.flush()
    line = helper.stdout.readline()
    return line if line.endswith(b"\n") else b""


def _end(helper: subprocess.Popen[bytes]) -> int:
    with contextlib.suppress(BrokenPipeError), helper:
        helper.kill()
    return helper.wait()


@atexit.register
def _end_all() -> None:
    while _idle:
        _end(_idle.pop())


os.register_at_fork(after_in_child=_idle.clear)
