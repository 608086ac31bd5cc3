"""A loopback relay between Hotplate and the cloud, which shows the writes that are in flight.

Hotplate finds it through endpoint overrides, and logs in to Keystone directly.
"""

import contextlib
import json
import re
import threading
import time
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx
from openstack.config import OpenStackConfig

from hotplate.cloud.keystone import KeystoneTokens
from hotplate.sandbox.server import serve
from hotplate.sandbox.web import Reply

_SERVICES = ("compute", "network", "block-storage", "image")
_PER_HOP = {"host", "connection", "content-length", "content-encoding", "transfer-encoding"}


@dataclass
class Write:
    label: str
    started: float
    ended: float | None = None
    was_sent: bool = False


class Relay:
    def __init__(self, cloud_name, wire, config_file):
        self._name, self._config_file = cloud_name, config_file
        self._config = OpenStackConfig().cloud_config["clouds"][cloud_name]
        self._endpoints = {service: urlsplit(wire.endpoint(service)) for service in _SERVICES}
        self._lock, self._process_number = threading.Lock(), 0
        self.writes, self.trigger = [], None
        self.made = set()  # The id of all that a create's reply named, also to a dead process.
        self._closing = contextlib.ExitStack()
        self._client = httpx.Client(
            verify=KeystoneTokens(cloud_name, None).tls(),
            timeout=120,
            # A write on a connection that the cloud has just closed would be lost.
            limits=httpx.Limits(max_keepalive_connections=0),
        )
        self._closing.enter_context(self._client)
        self._url = self._closing.enter_context(serve(self._handle))
        self._closing.callback(config_file.unlink, missing_ok=True)  # It holds the credentials.

    def expect_process(self):
        """Give the next process its own URLs, so that a dead one's last write cannot kill it."""
        self._process_number += 1
        overrides = {
            f"{service.replace('-', '_')}_endpoint_override": (
                f"{self._url}/{self._process_number}/{service}{endpoint.path}"
            )
            for service, endpoint in self._endpoints.items()
        }
        self._config_file.write_text(json.dumps({"clouds": {self._name: self._config | overrides}}))

    def wait_until_quiet(self):
        while not all(write.ended for write in self.writes):
            time.sleep(0.05)

    def close(self):
        self._closing.close()

    def _handle(self, method, url, headers, body):
        number, service, path = re.fullmatch(r"http://[^/]+/(\d+)/([\w-]+)(.*)", url).groups()
        endpoint = self._endpoints[service]
        url = f"{endpoint.scheme}://{endpoint.netloc}{path}"
        if method == "GET":
            return self._forward(method, url, headers, body)
        shape = re.sub(r"[0-9a-f-]{32,36}", "ID", path.removeprefix(endpoint.path.rstrip("/")))
        write = Write(f"{method} {shape}", time.monotonic())
        with self._lock:
            self.writes.append(write)
            count = len(self.writes)
            trigger = self.trigger if int(number) == self._process_number else None

        def send():
            write.was_sent = True
            reply = self._forward(method, url, headers, body)
            if method == "POST" and reply and reply.status < 300 and reply.body:
                self._note_made(json.loads(reply.body))
            return reply

        try:
            return trigger.around(count, send) if trigger else send()
        finally:
            write.ended = time.monotonic()

    def _forward(self, method, url, headers, body):
        request = httpx.Request(method, url, headers=_end_to_end(headers), content=body)
        try:
            answer = self._client.send(request)
        except httpx.TransportError:
            return None
        return Reply(answer.status_code, _end_to_end(answer.headers), answer.content)

    def _note_made(self, document):
        for made in document.values():
            if isinstance(made, dict):
                self.made.add(made.get("id") or made.get("name"))


def _end_to_end(headers):
    return {name.lower(): value for name, value in headers.items() if name.lower() not in _PER_HOP}
