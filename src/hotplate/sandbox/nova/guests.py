"""What there is to know for someone who plays a server's guest. The sandbox itself calls nobody."""

from __future__ import annotations

import base64
from dataclasses import dataclass, field

from hotplate.sandbox.nova import state
from hotplate.sandbox.store import Doc
from hotplate.sandbox.world import World


@dataclass(frozen=True, slots=True)
class Guest:
    """A running server."""

    server_id: str
    user_data: bytes = field(repr=False)
    fails: bool  # Its metadata asks it to report failure.


def starting(world: World) -> list[Guest]:
    """Return those that have yet to run their user data."""
    return [one for doc in world.store.find(state.SERVERS, "_starting", "yes") if (one := _of(doc))]


def running(world: World, server_id: str) -> Guest | None:
    server = world.store.get(state.SERVERS, server_id)
    return _of(server) if server else None


def note_started(world: World, guest: Guest) -> None:
    server = world.store.get(state.SERVERS, guest.server_id)
    if server and _of(server) == guest:  # Or it has been rebuilt meanwhile.
        world.store.put(state.SERVERS, server | {"_starting": None})


def _of(server: Doc) -> Guest | None:
    manner = server["metadata"].get("lab_guest")
    if state.status(server) not in ("ACTIVE", "VERIFY_RESIZE") or manner == "silent":
        return None
    return Guest(server["id"], base64.b64decode(server["user_data"] or ""), manner == "fail")
