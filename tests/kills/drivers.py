"""The two ways to run an operation in a real process, and to carry on after its death."""

import json
import secrets
import subprocess

import httpx

from tests.kills.checks import Violation
from tests.kills.scenario import VERSIONS

_TOKEN = secrets.token_hex()


def command_for(shell, name, action):
    if action == "DELETE":
        return "down", name, "--yes"
    template = shell.write(f"{name}-{action.lower()}.json", VERSIONS[action].template(name))
    return "up", name, "-t", template, "--yes"


class Commands:
    kind = "command"

    def __init__(self, shell, relay, name):
        self._shell, self._relay, self._name = shell, relay, name
        self._log = shell.folder / f"{name}.log"
        self.process = None

    def request(self, action):
        self._command = command_for(self._shell, self._name, action)
        self._start(self._command)

    def recover(self, rng):
        """Carry on with the interrupted operation, and say how."""
        command = rng.choice([("resume", self._name), self._command])
        self._start(command)
        return "resume" if command[0] == "resume" else "the same command"

    def has_ended(self):
        """Say whether the operation has. A process that died by itself is a violation."""
        code = self.process.poll()
        if code and code != -9:
            last_lines = "\n".join(self._log.read_text().splitlines()[-15:])
            raise Violation(f"The command exited with {code}:\n{last_lines}")
        return code == 0

    def after_late_kill(self):
        pass

    def complaints(self):
        if "Traceback" in self._log.read_text():
            yield f"There is a traceback in {self._log.name}."

    def close(self):
        pass

    def _start(self, command):
        self._relay.expect_process()
        with self._log.open("a") as log:
            print("$ hotplate", *command, file=log, flush=True)
            self.process = self._shell.start(*command, stdout=log, stderr=subprocess.STDOUT)


class Server:
    kind = "server"

    def __init__(self, shell, relay, name):
        self._shell, self._relay, self._name = shell, relay, name
        self._started, self._path = [], None
        self._http = httpx.Client(
            headers={"X-Auth-Token": _TOKEN}, timeout=120, trust_env=False, verify=False
        )
        shell.env["HOTPLATE_TOKEN"] = _TOKEN
        self._start()

    def request(self, action):
        if action == "DELETE":
            self._call("DELETE", self._path, 204)
            return
        body = {"template": VERSIONS[action].template(self._name)}
        if action == "UPDATE":
            self._call("PUT", self._path, 202, body)
        else:
            made = self._call("POST", "/stacks", 201, body | {"stack_name": self._name})
            self._path = f"/stacks/{self._name}/{made['stack']['id']}"

    def recover(self, rng):
        self._start()
        return "a restart"

    def has_ended(self):
        try:
            stack = self._call("GET", f"{self._path}?resolve_outputs=false", 200)["stack"]
        except httpx.TransportError:
            return False
        return not stack["stack_status"].endswith("_IN_PROGRESS")

    def after_late_kill(self):
        self._start()

    def complaints(self):
        for process in self._started:
            for line in process.log():
                if line["level"].lower() == "error":
                    yield f"The server logged {json.dumps(line)}"

    def close(self):
        self._http.close()
        self.process.terminate()
        self.process.communicate()

    def _start(self):
        self._relay.expect_process()
        self.process = self._shell.serve("--cloud", self._shell.env["OS_CLOUD"])
        self._started.append(self.process)

    def _call(self, method, path, status, body=None):
        answer = self._http.request(method, f"{self.process.url}/v1/kills{path}", json=body)
        if answer.status_code != status:
            raise Violation(f"{method} {path} gave {answer.status_code}: {answer.text}")
        return answer.json() if answer.status_code < 202 else None
