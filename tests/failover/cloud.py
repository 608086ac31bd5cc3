"""One sandbox on a socket, for all the processes. Its clock can be held, and its writes counted."""

import contextlib
import json
import threading
import time

from hotplate.sandbox import Sandbox
from hotplate.sandbox.server import cloud_config, serve

KINDS = {
    "OS::Cinder::Volume": "volume",
    "OS::Neutron::Net": "network",
    "OS::Neutron::Subnet": "subnet",
    "OS::Neutron::Port": "port",
    "OS::Nova::Server": "server",
}


class SharedCloud:
    def __init__(self, config_file):
        self._held_at, self._lock, self._tripwire = None, threading.Lock(), None
        self.box = Sandbox(None, now=lambda: self._held_at or time.time())
        self.box.configure(strict=True, guests=False)
        self.writes, self.calls = 0, []  # Each call with its time and URL.
        self._closing = contextlib.ExitStack()
        self._closing.callback(self.box.close)
        url = self._closing.enter_context(serve(self._handle))
        config_file.write_text(json.dumps({"clouds": {"shared": cloud_config(url)}}))
        self._start = self.box.objects().keys()

    @contextlib.contextmanager
    def held(self):
        """Meanwhile it answers, but no volume or server gets any further."""
        self._held_at = time.time()
        yield
        self._held_at = None

    def at_write(self, count, action):
        """Act once `count` more writes have taken effect, before the last one is answered."""
        self._tripwire = self.writes + count, action

    def gained(self):
        """Return the kind of each object that it did not have at the start, by id."""
        new = self.box.objects().keys() - self._start
        # Neutron makes a project's default group along with its first network.
        return {id_: kind for kind, id_ in new if not kind.startswith("security_group")}

    def close(self):
        self._closing.close()

    def _handle(self, method, url, headers, body):
        reply = self.box.handle(method, url, headers, body)
        self.calls.append((time.monotonic(), url))
        if method != "GET" and "/identity/" not in url:
            with self._lock:
                self.writes += 1
                is_due = self._tripwire and self._tripwire[0] == self.writes
            if is_due:
                self._tripwire[1]()
        return reply
