"""Running the real `hotplate` command."""

import contextlib
import io
import json
import os
import re
import subprocess
import sys
import time
from unittest import mock

from hotplate.cli import main

COMMAND = [sys.executable, "-m", "hotplate"]


class Shell:
    """A user's shell, in a folder of their own, with no cloud unless `keep_cloud`."""

    def __init__(self, folder, *, keep_cloud=False):
        self.folder, self._started = folder, []
        dropped = ("HOTPLATE_",) if keep_cloud else ("HOTPLATE_", "OS_")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(dropped)}
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # Or every command compiles Hotplate again.
        self.env |= {"HOTPLATE_HOME": str(folder / "home"), "HOTPLATE_DEBUG": "1"}

    def write(self, name, document):
        if isinstance(document, dict) and "resources" in document:
            document = {"heat_template_version": "wallaby", **document}
        (self.folder / name).write_text(
            document if isinstance(document, str) else json.dumps(document)
        )
        return name

    def start(self, *arguments, **options):
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            **{"cwd": self.folder, "env": self.env, "text": True, **streams, **options},
        )
        self._started.append(process)
        return process

    def run(self, *arguments, code=0):
        return self.finish(self.start(*arguments), code=code)

    def run_here(self, *arguments, code=0, answer=None):
        """Like `run`, but in the test's own process, which saves a second.

        With `answer` there is a terminal, on which the user types what that function returns.
        With `code=None` any exit code will do.
        """
        out, err = io.StringIO(), io.StringIO()
        terminal = mock.Mock(isatty=lambda: answer is not None)
        with (
            contextlib.chdir(self.folder),
            mock.patch.dict(os.environ, {**self.env, "HOTPLATE_DEBUG": ""}, clear=True),
            mock.patch.multiple(sys, stdin=terminal, stdout=out, stderr=err),
            mock.patch("builtins.input", answer),
        ):
            returned = main(list(map(str, arguments)))
        assert code in (returned, None), f"{out.getvalue()}\n{err.getvalue()}"
        return subprocess.CompletedProcess(arguments, returned, out.getvalue(), err.getvalue())

    def json_here(self, *arguments, code=0):
        return json.loads(self.run_here(*arguments, "--json", code=code).stdout)

    def finish(self, process, code=0):
        out, err = process.communicate()
        assert "Traceback" not in (err or ""), err
        assert process.returncode == code, f"{out}\n{err}"
        return subprocess.CompletedProcess(process.args, code, out, err)

    def json(self, *arguments, code=0):
        return json.loads(self.run(*arguments, "--json", code=code).stdout)

    def serve(self, *arguments, command="serve"):
        """Start `hotplate serve`, on any free port unless given one, and wait until it listens."""
        path = self.folder / f"server-{len(self._started)}.log"
        port = () if "--port" in arguments or command == "worker" else ("--port", 0)
        with path.open("w") as file:
            process = self.start(command, *port, *arguments, stderr=file)
        deadline = time.monotonic() + 100
        while not (found := re.search(r'"url": "(http://[^"]+:(\d+))"', path.read_text())):
            assert process.poll() is None, path.read_text()
            assert time.monotonic() < deadline, "it did not start in time"
            time.sleep(0.02)
        process.url, process.port = found.groups()
        process.log = lambda: [json.loads(line) for line in path.read_text().split("\n")[:-1]]
        return process

    def wait_for(self, name, condition):
        """Wait until `condition` holds for the stack's resources, by path."""
        deadline = time.monotonic() + 100
        while time.monotonic() < deadline:
            shown = json.loads(self.run_here("show", name, "--json", code=None).stdout)
            if "resources" in shown and condition({one["path"]: one for one in shown["resources"]}):
                return
            time.sleep(0.1)
        raise AssertionError("it did not happen in time")

    def close(self):
        for process in self._started:
            if process.poll() is None:
                process.kill()
                process.communicate()
