"""Plain HTTP to a sandbox or a real cloud, with nothing of Hotplate's own client in between."""

import json
import os
import random
import time
from dataclasses import dataclass, field
from urllib.parse import urlencode

import pytest

from hotplate.sandbox import Sandbox


@dataclass
class Response:
    status: int
    headers: dict
    json: object
    body: bytes = field(repr=False)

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
        return self.status == status and words in _texts(self.json or self.text)

    @property
    def text(self):
        return self.body.decode(errors="replace")


def _texts(value):
    """All the text in an error, since each service has an envelope of its own."""
    return " ".join(map(_texts, value.values())) if isinstance(value, dict) else str(value)


def _encoded(headers, body):
    if body is None or isinstance(body, bytes):
        return headers, body
    return {"Content-Type": "application/json", **headers}, json.dumps(body).encode()


def _response(status, headers, body):
    headers = {name.lower(): value for name, value in headers.items()}
    try:
        return Response(status, headers, json.loads(body), body)  # Cinder labels some JSON as HTML.
    except ValueError:
        return Response(status, headers, None, body)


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

    def as_account(self, role):
        return SandboxWire(self.box, self.now, {"admin": "admin", "other": "demo"}[role])

    def send(self, method, url, headers, body):
        reply = self.box.handle(method, url, *_encoded(headers, body))
        return _response(reply.status, reply.headers, reply.body)


class RealWire:
    real = True
    poll_s = 0.25
    now = staticmethod(time.time)
    sleep = staticmethod(time.sleep)

    def __init__(self, name=None):
        import openstack.config

        self._name, self._accounts = name or os.environ["OS_CLOUD"], {}
        self._region = openstack.config.OpenStackConfig().get_one(self._name)
        self._session = self._region.get_session()
        self.project_id = self._session.get_project_id()
        self.user_id = self._session.get_user_id()

    @property
    def token(self):
        return self._session.get_token()

    def endpoint(self, service_type):
        from keystoneauth1.exceptions import EndpointNotFound

        try:
            return self._session.auth.get_access(self._session).service_catalog.url_for(
                service_type=service_type,
                interface=self._region.get_interface(service_type),
                region_name=self._region.get_region_name(service_type),
            )
        except EndpointNotFound:
            pytest.skip(f"needs a cloud with {service_type} in its catalog")

    def as_account(self, role):
        from openstack.exceptions import ConfigException

        name = f"{self._name.removesuffix('-admin')}-{role}"
        if name not in self._accounts:
            try:
                self._accounts[name] = RealWire(name)
            except ConfigException:
                pytest.skip(f"needs a cloud named {name}")
        return self._accounts[name]

    def send(self, method, url, headers, body):
        headers, raw = _encoded(headers, body)
        reply = self._session.request(
            url, method, headers=headers, data=raw, authenticated=False, raise_exc=False
        )
        return _response(reply.status_code, reply.headers, reply.content)


class Api:
    def __init__(self, wire, service_type, suffix="", microversion=None, on_post=None):
        self._wire, self._microversion, self._on_post = wire, microversion, on_post
        self.url = wire.endpoint(service_type).rstrip("/").removesuffix(suffix) + suffix

    def request(self, method, path, body=None, *, version=None, headers=None, query=None):
        """A body of bytes goes as it is, and any other as JSON. A header of None is left out."""
        sent = {"Accept": "application/json", "X-Auth-Token": self._wire.token, **(headers or {})}
        sent = {name: value for name, value in sent.items() if value is not None}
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

    def head(self, path, query=None, **options):
        return self.request("HEAD", path, query=query, **options)

    def patch(self, path, body, **options):
        return self.request("PATCH", path, body, **options)

    def post(self, path, body=None, **options):
        return self.request("POST", path, body, **options)

    def put(self, path, body=None, **options):
        return self.request("PUT", path, body, **options)

    def delete(self, path, query=None, **options):
        return self.request("DELETE", path, query=query, **options)

    def ids(self, path, query=None, **options):
        return [item["id"] for item in self.get(path, query, **options).content]
