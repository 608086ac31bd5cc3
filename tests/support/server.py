"""A real server on a loopback port, in a thread of the test's own process.

    def test_a_stack_is_listed(serve):
        api = serve(hidden_stack_tags=("hidden",))
        path = api.create("web", stack(n=net()))            # "/stacks/web/ID", once complete
        assert api.http.get("/stacks").json()["stacks"][0]["stack_name"] == "web"
        api.http.delete(path)
        api.wait(path, "DELETE_COMPLETE")

Options are the fields of `Settings`, with `auth="none"` and `cloud="sandbox"` unless given, and
`extra_types` and `environ`. Time is real, but the sandbox's transitions are quick.
"""

import asyncio
import concurrent.futures
import contextlib
import json
import threading
import time

import httpx

from hotplate.api.serving import serving
from hotplate.sandbox import Sandbox
from hotplate.service import sandbox
from hotplate.service.home import Home
from hotplate.service.settings import Settings
from tests.support.shortcuts import SECRET_KEY

PROJECT = "demo"
_PATIENCE_S = 60


class Served:
    """`url` is the root, `http` a client of /v1/{PROJECT}, and `root` a client of the root."""

    def __init__(self, home, *, extra_types=(), environ=None, **settings):
        self.environ = {
            "HOTPLATE_HOME": str(home),
            "HOTPLATE_SECRET_KEY": SECRET_KEY,
            **(environ or {}),
        }
        self.home = Home.from_environment(self.environ)
        self._extra_types = extra_types
        self._settings = {"port": 0, "auth": "none", "cloud": "sandbox", **settings}
        self._thread, self._closing = None, contextlib.ExitStack()
        self.home.path.mkdir(exist_ok=True)
        self.sandbox = Sandbox(self.home.sandbox)
        self._closing.callback(self.sandbox.close)
        self.sandbox.configure(speed=100, guests=False)
        self.start()
        token = settings.get("token")
        self.http = self.client(PROJECT, token)
        self.root = self.client(None, token)

    def client(self, project, token=None):
        """Return a client of /v1/{project}, or of the root for None. It follows no redirects."""
        client = httpx.Client(
            base_url=f"{self.url}/v1/{project}" if project else self.url,
            headers={"X-Auth-Token": token} if token else {},
            timeout=_PATIENCE_S,
            trust_env=False,
            verify=False,  # There is no TLS here, and loading certificates is slow.
        )
        return self._closing.enter_context(client)

    def start(self, **settings):
        """Start on the same home and port as before, with any settings changed."""
        self._settings |= settings
        started = concurrent.futures.Future()

        async def main():
            chosen = Settings(**self._settings)
            async with serving(chosen, self.environ, self._extra_types) as self.app:
                self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
                started.set_result(self.app.state.server)
                await self._stopping.wait()

        def run():
            try:
                asyncio.run(main())
                self._ended.set_result(None)
            except BaseException as error:
                (self._ended if started.done() else started).set_exception(error)

        self._ended = concurrent.futures.Future()
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        self.server, self._thread = started.result(_PATIENCE_S), thread
        self.url = self.server.settings.listening_url
        self._settings["port"] = self.server.settings.port

    def stop(self):
        """Stop as SIGTERM would."""
        if self._thread:
            self._thread = None
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._ended.result(_PATIENCE_S)

    def restart(self, **settings):
        self.stop()
        self.start(**settings)

    def close(self):
        with self._closing:
            self.stop()

    def run(self, coroutine):
        """Run a coroutine on the server's own loop, such as one that reads `server.runtime`."""
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(_PATIENCE_S)

    def call(self, service, method, *path, account="demo", **options):
        """Call the sandbox behind the server's back. Options: body, query, version."""
        return self._directly(account, service, lambda s: s.request(method, *path, **options))

    def get(self, service, *path, account="demo", query=None):
        """Return the JSON of something in the sandbox, or None for a 404."""
        return self._directly(account, service, lambda s: s.get_or_none(*path, query=query))

    def create(self, name, template, *, until="CREATE_COMPLETE", client=None, **body):
        """Return the new stack's path, once it has the status `until`, or at once for None."""
        if isinstance(template, dict):
            template = {"heat_template_version": "wallaby", **template}
        body = {"stack_name": name, "template": template, **body}
        answer = (client or self.http).post("/stacks", json=body)
        assert answer.status_code == 201, answer.text
        path = f"/stacks/{name}/{answer.json()['stack']['id']}"
        if until:
            self.wait(path, until, client=client)
        return path

    def wait(self, path, status, *, client=None):
        """Return the stack, or the resource, at a path once it has the status.

        It fails at once if that action ends the other way.
        """
        action, _, wanted = status.partition("_")
        opposite = {"COMPLETE": f"{action}_FAILED", "FAILED": f"{action}_COMPLETE"}.get(wanted)

        def look():
            answer = (client or self.http).get(path)
            assert answer.status_code == 200, answer.text
            ((kind, shown),) = answer.json().items()
            assert shown[f"{kind}_status"] != opposite, json.dumps(shown, indent=1)
            return shown if shown[f"{kind}_status"] == status else None

        return wait_until(look)

    def _directly(self, account, service, use):
        async def command():
            transport = sandbox.SandboxTransport(self.sandbox)
            cloud = await sandbox.connect(self.server.runtime, transport, account)
            return await use(cloud.service(service))

        return asyncio.run(command())


def wait_until(look, seconds=_PATIENCE_S):
    """Return the first answer that is true."""
    deadline, pause = time.monotonic() + seconds, 0.01
    while not (answer := look()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(pause)
        pause = min(0.2, pause * 1.5)
    return answer
