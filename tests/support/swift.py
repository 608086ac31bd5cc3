"""Swift behind Hotplate's back: as the project's user, and as a guest who has only a TempURL."""

import json

import httpx

from hotplate.cloud.errors import CloudError


class Swift:
    def __init__(self, project):
        self._project = project
        project.watch("swift", "", None)

    def call(self, method, *path, **options):
        """Options: data, query, headers. None for a 404."""
        try:
            return self._project._directly(
                lambda cloud: cloud.service("swift").transfer(method, *path, **options), None
            )
        except CloudError as error:
            if error.status != 404:
                raise
            return None

    def headers(self, *path):
        return (found := self.call("HEAD", *path)) and found.headers

    def names(self, container):
        return [one["name"] for one in self._project.get("swift", container)]

    def make(self, container, **headers):
        """It is removed when the test ends."""
        self.call("PUT", container, headers={k.replace("_", "-"): v for k, v in headers.items()})
        self._project.afterwards(lambda: self.destroy(container))
        return container

    def destroy(self, container):
        for one in self._project.get("swift", container, query={"versions": ""}) or ():
            version = {"version-id": one["version_id"]} if one["version_id"] != "null" else None
            self.call("DELETE", container, one["name"], query=version)
        self.call("DELETE", container)

    def as_guest(self, method, url, body=None):
        """Return the status and the body. Anything but bytes is sent as JSON."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        if not self._project.real:
            reply = self._project.sandbox.handle(method, url, {}, data)
            return reply.status, reply.body
        reply = httpx.request(method, url, content=data, trust_env=False, timeout=60)
        return reply.status_code, reply.content

    def poll(self, url):
        status, body = self.as_guest("GET", url)
        return json.loads(body) if status == 200 else None
