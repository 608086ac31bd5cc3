"""Real servers that share only a database and a cloud, and a load balancer's way to call them."""

import itertools
import secrets
import time

import httpx

from tests.kills.checks import Violation
from tests.support.command import Shell

_TOKEN = secrets.token_hex()
_PATIENCE_S = 60


class Cluster:
    def __init__(self, folder, environ, size):
        self._hosts, self._turns = [], itertools.count()
        for number in range(size):
            (folder / f"host-{number}").mkdir()
            host = Shell(folder / f"host-{number}")
            host.env |= {**environ, "HOTPLATE_TOKEN": _TOKEN}
            self._hosts.append(host)
        self._http = httpx.Client(
            headers={"X-Auth-Token": _TOKEN}, timeout=_PATIENCE_S, trust_env=False, verify=False
        )
        self.started = []
        self.healthy = {}  # The processes that get requests, by their host's number.

    def start(self, number):
        self.healthy[number] = process = self._hosts[number].serve("--cloud", "shared")
        self.started.append(process)

    def call(self, method, path, status, **options):
        """Ask the processes in turn. A read is tried again until the database is back."""
        deadline = time.monotonic() + _PATIENCE_S
        while True:
            healthy = list(self.healthy.values())
            process = healthy[next(self._turns) % len(healthy)]
            answer = self._http.request(method, f"{process.url}/v1/demo{path}", **options)
            if answer.status_code == status:
                return answer.json() if answer.content else None
            if (method, answer.status_code) != ("GET", 503) or time.monotonic() > deadline:
                raise Violation(f"{method} {path} gave {answer.status_code}: {answer.text}")
            time.sleep(0.2)

    def bugs(self):
        for process in self.started:
            yield from (f"A server logged {line}" for line in process.log() if "exception" in line)
        for process in self.healthy.values():
            if process.poll() is not None:
                yield f"A server ended by itself, with {process.returncode}."

    def close(self):
        self._http.close()
        for host in self._hosts:
            host.close()


def taken_up(process, action):
    """Return the names of the stacks on which the process has begun the action."""
    return {
        line["stack_name"]
        for line in process.log()
        if line["message"] == "Running an operation" and line["stack_status"].startswith(action)
    }
