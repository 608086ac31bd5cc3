"""The sandbox as a whole: one request in, one transaction, one reply out."""

from __future__ import annotations

import json
import random
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import ClassVar, TypeVar
from urllib.parse import parse_qs, urlsplit

from hotplate.sandbox import (
    aodh,
    barbican,
    cinder,
    designate,
    glance,
    invent,
    keystone,
    neutron,
    nova,
    octavia,
    swift,
)
from hotplate.sandbox.keystone.service import REVOCATIONS
from hotplate.sandbox.nova import guests as guests_of
from hotplate.sandbox.nova.guests import Guest
from hotplate.sandbox.nova.state import GONE_SERVERS
from hotplate.sandbox.seed import furnish, seed
from hotplate.sandbox.store import Doc, Store
from hotplate.sandbox.web import Call, Fault, Reply, Service, keystone_error, parse_version
from hotplate.sandbox.world import (
    NEWEST_COMPUTE,
    NEWEST_VOLUME,
    OTHER_REGION,
    PASSWORD,
    STATE,
    Settings,
    World,
)

T = TypeVar("T")

_SERVICES = {
    module.SERVICE.prefix: module.SERVICE
    for module in (
        keystone,
        glance,
        neutron,
        nova,
        cinder,
        octavia,
        aodh,
        swift,
        designate,
        barbican,
        invent,
    )
}
_NO_SERVICE = Service("", keystone_error)
_NO_OBJECTS = (STATE.kind, REVOCATIONS.kind, GONE_SERVERS.kind)


class Sandbox:
    """A simulated OpenStack, kept in a SQLite file, or in memory if `path` is None.

    Threads can share one `Sandbox`, and processes can share one file.
    """

    AUTH_URL: ClassVar[str] = "http://sandbox.invalid/identity/v3"
    PASSWORD: ClassVar[str] = PASSWORD

    def __init__(
        self,
        path: Path | None,
        *,
        now: Callable[[], float] = time.time,
        rng: random.Random | None = None,
        unusable: Callable[[str], Exception] = ValueError,
    ) -> None:
        """`unusable` makes the error for a file that cannot be read or written."""
        self._now = now
        self._rng = random.Random()
        self._lock = threading.Lock()
        self._store = Store(path, unusable)
        with self._world() as world:
            # Opening a file again with the same seed must not repeat the ids that are in it.
            opening = world.count("openings")
            self._rng.seed(f"{(rng or self._rng).getrandbits(128)}/{opening}")
            if opening == 1:
                seed(world)

    def handle(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None
    ) -> Reply:
        """Answer one HTTP request."""
        parts = urlsplit(url)
        region = OTHER_REGION if parts.path.startswith(f"/{OTHER_REGION}/") else ""
        prefix = f"/{region}" if region else ""
        path = parts.path.removeprefix(prefix)
        service = _SERVICES.get("/".join(path.split("/")[:2]), _NO_SERVICE)
        with self._world() as world, self._store.within(region):
            if region:
                _furnish_once(world, region)  # Only now, because few sandboxes ever need it.
            call = Call(
                world,
                method=method.upper(),
                origin=f"{parts.scheme}://{parts.netloc}{prefix}",
                path=path,
                query=parse_qs(parts.query, keep_blank_values=True),
                headers={name.lower(): value for name, value in headers.items()},
                raw_body=body or b"",
                reply_headers={"x-openstack-request-id": f"req-{world.new_id()}"},
            )
            try:
                with self._store.all_or_nothing():
                    status, document = service.answer(call, keystone.authenticate)
            except Fault as fault:
                status, document = fault.status, service.error_body(fault)
        if document is None or isinstance(document, bytes):
            return Reply(status, call.reply_headers, document or b"")
        call.reply_headers["content-type"] = "application/json"
        return Reply(status, call.reply_headers, json.dumps(document).encode())

    def configure(
        self,
        *,
        strict: bool | None = None,
        soft_delete: bool | None = None,
        backups: bool | None = None,
        guests: bool | None = None,
        failing: bool | None = None,
        without: Sequence[str] | None = None,
        speed: float | None = None,
        compute_version: str | None = None,
        volume_version: str | None = None,
    ) -> None:
        """Change the settings that are given. They are stored, and hold for every process.

        `strict` refuses to invent anything. `soft_delete` makes Nova keep deleted servers.
        Without `backups` Cinder has no backup service, and without `guests` servers have none.
        While it is `failing`, a new server or volume ends in an error, and so does an image's
        import, and any change but a deletion in Octavia or Designate.
        `without` names services to leave out of the catalog, and extensions of Neutron's list.
        `speed` divides the time that transitions take. The versions are the highest
        microversions on offer.
        """
        if speed is not None and not speed > 0:
            raise ValueError(f"speed must be above 0, not {speed}")
        _check_version("compute_version", compute_version, "2.1", NEWEST_COMPUTE)
        _check_version("volume_version", volume_version, "3.0", NEWEST_VOLUME)
        given = {
            "strict": strict,
            "soft_delete": soft_delete,
            "backups": backups,
            "guests": guests,
            "failing": failing,
            "without": without,
            "speed": speed,
            "compute_version": compute_version,
            "volume_version": volume_version,
        }
        with self._world() as world:
            changes = {name: value for name, value in given.items() if value is not None}
            self._store.put(STATE, {"id": "settings", "values": asdict(world.settings) | changes})

    def objects(self) -> dict[tuple[str, str], Doc]:
        """Return all that exists in any project and region, by kind and id.

        The documents are the sandbox's own records, whose fields may change in any release.
        """
        with self._world():
            found = self._store.everything()
            return {(kind, doc["id"]): doc for kind, doc in found if kind not in _NO_OBJECTS}

    def furnish_all_regions(self) -> None:
        with self._world() as world, self._store.within(OTHER_REGION):
            _furnish_once(world, OTHER_REGION)

    def starting_guests(self) -> list[Guest]:
        """Return the running servers whose guests have yet to act on their user data."""
        return [guest for found in self._ask_guests(guests_of.starting) for guest in found]

    def note_started(self, guest: Guest) -> None:
        self._ask_guests(lambda world: guests_of.note_started(world, guest))

    def guest(self, server_id: str) -> Guest | None:
        """Return a server's, while it is running."""
        found = self._ask_guests(lambda world: guests_of.running(world, server_id))
        return next(filter(None, found), None)

    def _ask_guests(self, ask: Callable[[World], T]) -> list[T]:
        answers = []
        with self._world() as world:
            for region in ("", OTHER_REGION) if world.settings.guests else ():
                with self._store.within(region):
                    answers.append(ask(world))
        return answers

    def close(self) -> None:
        with self._lock:
            self._store.close()

    @contextmanager
    def _world(self) -> Iterator[World]:
        with self._lock, self._store.transaction():
            stored = self._store.get(STATE, "settings")
            settings = Settings(**stored["values"]) if stored else Settings()
            world = World(self._store, self._rng, settings, self._now())
            world.catch_up()
            yield world


def _check_version(name: str, value: str | None, oldest: str, newest: str) -> None:
    if value is not None:
        low, version, high = map(parse_version, (oldest, value, newest))
        if not (low and version and high and low <= version <= high):
            raise ValueError(f"{name} must be from {oldest} to {newest}, not {value!r}")


def _furnish_once(world: World, region: str) -> None:
    if world.count(f"requests to {region}") == 1:
        furnish(world)
