"""A client of Heat's API that costs little, and asks the same of either server."""

from __future__ import annotations

import contextlib
import http.client
import json
import time
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlsplit

from benchmarks.report import demand
from benchmarks.templates import LAST, Template

_IN_PLACE = ("CREATE_COMPLETE", "UPDATE_COMPLETE")
_SHORTEST_PAUSE_S, _PAUSE_SHARE, _PATIENCE_S = 0.01, 0.05, 1800


class HeatApi:
    """One connection, for one thread."""

    def __init__(self, url: str, token: str = "none") -> None:
        self.url, self._token, parts = url, token, urlsplit(url)
        self._root, self._connection = parts.path, http.client.HTTPConnection(parts.netloc)

    def another(self) -> HeatApi:
        return HeatApi(self.url, self._token)

    def fetch(self, method: str, path: str, body: Any = None) -> bytes:
        headers = {"Content-Type": "application/json", "X-Auth-Token": self._token}
        data = None if body is None else json.dumps(body)
        for is_last_try in (False, True):  # A server may have closed an idle connection.
            try:
                self._connection.request(method, self._root + path, data, headers)
                reply = self._connection.getresponse()
                break
            except ConnectionError:
                self._connection.close()
                if is_last_try:
                    raise
        content = reply.read()
        demand(
            reply.status < http.HTTPStatus.MULTIPLE_CHOICES, f"{method} {path}: {content[:500]!r}"
        )
        return content

    def get(self, path: str) -> Any:
        return json.loads(self.fetch("GET", path))

    def create(self, name: str, template: Template, files: Mapping[str, str] | None = None) -> str:
        """Return the stack's path."""
        body = {"stack_name": name, "template": template, "files": files or {}}
        made = json.loads(self.fetch("POST", "/stacks", body))
        return f"/stacks/{name}/{made['stack']['id']}"

    def update(
        self, stack: str, template: Template, files: Mapping[str, str] | None = None
    ) -> None:
        self.fetch("PUT", stack, {"template": template, "files": files or {}})

    def delete(self, stack: str) -> None:
        self.fetch("DELETE", stack)

    def wait(self, stack: str, action: str) -> None:
        def has_ended() -> bool:
            found = self.get(f"{stack}?resolve_outputs=False")["stack"]
            demand("FAILED" not in found["stack_status"], found["stack_status_reason"])
            return bool(found["stack_status"] == f"{action}_COMPLETE")

        wait_until(has_ended)

    def check(self, stack: str, resources: int | None = None) -> None:
        [output] = self.get(stack)["stack"]["outputs"]
        demand(output["output_value"] == LAST, f"{stack} has the output {output}")
        if resources is not None:
            found = self.get(f"{stack}/resources?nested_depth=2")["resources"]
            made = [one for one in found if one["resource_status"] in _IN_PLACE]
            demand(len(made) == resources, f"{stack} has {len(made)} of {resources} resources")

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._connection.close()


def wait_until(condition: Callable[[], bool]) -> None:
    """Pause for a twentieth of the time so far, so that asking burdens a slow server no more."""
    started = time.perf_counter()
    while True:
        waited_s = time.perf_counter() - started
        demand(waited_s < _PATIENCE_S, "it did not end")
        time.sleep(max(_SHORTEST_PAUSE_S, waited_s * _PAUSE_SHARE))
        if condition():
            return


def timed(*steps: Callable[[], object]) -> float:
    started = time.perf_counter()
    for step in steps:
        step()
    return time.perf_counter() - started
