"""Plain HTTP to a sandbox or a real cloud, with nothing of Hotplate's own client in between."""

import json
import os
import random
import time
from dataclasses import dataclass
from urllib.parse import urlencode

from hotplate.sandbox import Sandbox


@dataclass
class Response:
    status: int
    headers: dict
    json: object

    @property
    def content(self):
        """What is inside the envelope of a successful reply."""
        assert self.status < 300, self
        return next(value for key, value in self.json.items() if not key.endswith("_links"))

    @property
    def error(self):
        assert self.status >= 400, self
        return self.json if "message" in self.json else next(iter(self.json.values()))

    def refused(self, status, words=""):
        """Say whether this is the error with this status, and these words in its type or text."""
        if self.status != status:
            return False
        return words in f"{self.error.get('type')} {self.error['message']}"


def _response(status, headers, body):
    headers = {name.lower(): value for name, value in headers.items()}
    is_json = body.startswith(b"{")  # Cinder labels some JSON as HTML.
    return Response(status, headers, json.loads(body) if is_json else None)


class FakeClock:
    def __init__(self):
        self.time = 1_800_000_000.0

    def __call__(self):
        return self.time

    def sleep(self, seconds):
        self.time += seconds


class SandboxWire:
    real = False
    poll_s = 0.02

    def __init__(self, box=None, clock=None, account="other"):
        self.now = clock or FakeClock()
        self.sleep = self.now.sleep
        self.box = box or Sandbox(None, now=self.now, rng=random.Random(1))
        named = {"name": account, "domain": {"id": "default"}}
        password = {"user": named | {"password": Sandbox.PASSWORD}}
        auth = {
            "identity": {"methods": ["password"], "password": password},
            "scope": {"project": named},
        }
        reply = self.send("POST", f"{Sandbox.AUTH_URL}/auth/tokens", {}, {"auth": auth})
        self.token = reply.headers["x-subject-token"]
        self.project_id = reply.content["project"]["id"]
        self.user_id = reply.content["user"]["id"]
        self._urls = {x["type"]: x["endpoints"][0]["url"] for x in reply.content["catalog"]}

    def endpoint(self, service_type):
        return self._urls[service_type]

    def send(self, method, url, headers, body):
        raw = None if body is None else json.dumps(body).encode()
        reply = self.box.handle(method, url, headers, raw)
        return _response(reply.status, reply.headers, reply.body)


class RealWire:
    real = True
    poll_s = 0.25
    now = staticmethod(time.time)
    sleep = staticmethod(time.sleep)

    def __init__(self):
        import openstack.config

        self._region = openstack.config.OpenStackConfig().get_one(os.environ["OS_CLOUD"])
        self._session = self._region.get_session()
        self.project_id = self._session.get_project_id()
        self.user_id = self._session.get_user_id()

    @property
    def token(self):
        return self._session.get_token()

    def endpoint(self, service_type):
        return self._session.auth.get_access(self._session).service_catalog.url_for(
            service_type=service_type,
            interface=self._region.get_interface(service_type),
            region_name=self._region.get_region_name(service_type),
        )

    def send(self, method, url, headers, body):
        reply = self._session.request(
            url, method, headers=headers, json=body, authenticated=False, raise_exc=False
        )
        return _response(reply.status_code, reply.headers, reply.content)


class Api:
    def __init__(self, wire, service_type, suffix="", microversion=None, on_post=None):
        self._wire, self._microversion, self._on_post = wire, microversion, on_post
        self.url = wire.endpoint(service_type).rstrip("/").removesuffix(suffix) + suffix

    def request(self, method, path, body=None, *, version=None, headers=None, query=None):
        sent = {"Accept": "application/json", "X-Auth-Token": self._wire.token, **(headers or {})}
        if self._microversion:
            name, default = self._microversion.split()
            sent["OpenStack-API-Version"] = f"{name} {version or default}"
        url = self.url + path + (f"?{urlencode(query, doseq=True)}" if query else "")
        response = self._wire.send(method, url, sent, body)
        if method == "POST" and response.status < 300 and self._on_post:
            self._on_post(path, response)
        return response

    def get(self, path, query=None, **options):
        return self.request("GET", path, query=query, **options)

    def post(self, path, body, **options):
        return self.request("POST", path, body, **options)

    def put(self, path, body=None, **options):
        return self.request("PUT", path, body, **options)

    def delete(self, path, query=None, **options):
        return self.request("DELETE", path, query=query, **options)

    def ids(self, path, query=None, **options):
        return [item["id"] for item in self.get(path, query, **options).content]
