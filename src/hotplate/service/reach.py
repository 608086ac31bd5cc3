"""Refusing, before anything is written, to wait for guests that could never call back."""

from __future__ import annotations

import contextlib

from hotplate.cloud.client import Cloud
from hotplate.engine.credentials import is_reachable
from hotplate.engine.preview import Preview
from hotplate.engine.run import Runtime
from hotplate.planning.decisions import Desired, Verb
from hotplate.problems import BadInput, some_of
from hotplate.sdk.properties import NotKnownYet
from hotplate.store import queries

_MOST_NAMED = 3


def demand_reach(runtime: Runtime, cloud: Cloud | None, preview: Preview) -> None:
    if not is_reachable(runtime, cloud):
        paths = [s.path for s in preview.steps if s.verb is not Verb.DELETE and not s.only_records]
        _refuse([path for path in paths if _expects_guests(preview.wanted.get(path))])


async def demand_reach_to_resume(runtime: Runtime, cloud: Cloud | None, root_id: str) -> None:
    """What the rest of the operation waits for is not known, so any such resource counts."""
    if not is_reachable(runtime, cloud):
        made = await runtime.database.read(lambda tx: queries.instances(tx, root_id))
        known = [(one, runtime.catalog[one.type]) for one in made if one.type in runtime.catalog]
        _refuse(
            [
                one.path
                for one, its_type in known
                if not one.external
                and its_type.expects_guests(its_type.properties.restore(one.properties))
            ]
        )


def _refuse(paths: list[str]) -> None:
    if paths:
        named = some_of(paths, _MOST_NAMED)
        raise BadInput(
            f"Guests must call Hotplate back for {named}, and it has no address for that. Add "
            "--public-url with a URL at which the cloud's servers reach this machine, such as "
            "http://192.0.2.10:8004, or deploy through a `hotplate serve` that has one."
        )


def _expects_guests(desired: Desired | None) -> bool:
    if desired is None or desired.external_id is not None:
        return False
    with contextlib.suppress(NotKnownYet):
        return desired.type.expects_guests(desired.props)
    return True
