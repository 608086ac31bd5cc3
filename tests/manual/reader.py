"""Somebody who types what a page shows, and answers yes. Their cloud is the sandbox."""

import contextlib
import re
import shlex
import shutil
import socket
import subprocess
from unittest import mock

import httpx

from hotplate.sandbox import Sandbox
from hotplate.service.home import Home
from tests.manual.pages import REPOSITORY, Command
from tests.support.clients import Clients
from tests.support.server import wait_until

_SHOWN_ADDRESS = re.compile(r"(127\.0\.0\.1|192\.0\.2\.\d+):8004")
_SHOWN_CLOUD = re.compile(r"mycloud|lab-admin|(?<=--cloud )hotplate")


class Reader:
    def __init__(self, shell):
        self.shell, self._clients = shell, None
        shutil.copytree(REPOSITORY / "examples", shell.folder / "examples")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        home = Home.from_environment(shell.env)
        home.prepare()
        with contextlib.closing(Sandbox(home.sandbox)) as sandbox:
            sandbox.configure(speed=100)

    def types(self, command):
        command = Command(command) if isinstance(command, str) else command
        text = _SHOWN_ADDRESS.sub(f"127.0.0.1:{self._port}", command.text)
        text = _SHOWN_CLOUD.sub("sandbox", text).replace("~/.local/share/hotplate", "home")
        words = shlex.split(re.sub(r" (&|\| .*)$", "", text))
        variables = {}
        while words and (words[0] == "export" or re.match("[A-Z_]+=", words[0])):
            variables |= dict(re.findall("(.*?)=(.*)", words.pop(0)))
        if not words:
            self.shell.env |= variables
            return
        with mock.patch.dict(self.shell.env, variables):
            printed = self._run(text, *words)
        assert command.is_answered_by(printed), f"{command.text} printed:\n{printed}"

    def close(self):
        if self._clients:
            self._clients.close()

    def _run(self, text, program, *arguments):
        if program == "curl":
            return self._curl(text)
        if program == "openstack":
            self._clients = self._clients or Clients(self.shell.folder, self.shell.env)
            return self._clients.run(shlex.join([program, *arguments]))
        if arguments[0] == "serve":
            self.shell.close()  # An earlier one has the port.
            url = self.shell.serve(*arguments[1:], "--port", self._port).url
            return httpx.get(f"{url}/healthcheck", trust_env=False).raise_for_status().text
        if arguments[0] == "ui":
            return self._ui(*arguments)
        return self.shell.run_here(*arguments, answer=lambda: "y").stdout

    def _ui(self, *arguments):
        """The browser only keeps the page that it is given, which must lead to the console."""
        opened = self.shell.folder / "opened.html"
        opened.write_text("")
        browser = {"BROWSER": f"curl --silent --output {opened} %s"}
        process = self.shell.start(*arguments, env=self.shell.env | browser)
        link = process.stdout.readline().strip()
        wait_until(lambda: f"url={link}" in opened.read_text())
        page = httpx.get(link, trust_env=False, follow_redirects=True).raise_for_status()
        process.terminate()
        process.communicate()
        return page.text

    def _curl(self, text):
        strict = text.replace("curl", "curl --silent --fail-with-body --noproxy '*'", 1)
        ended = subprocess.run(
            ["sh", "-c", strict], cwd=self.shell.folder, env=self.shell.env, capture_output=True
        )
        assert ended.returncode == 0, ended
        return ended.stdout.decode()
