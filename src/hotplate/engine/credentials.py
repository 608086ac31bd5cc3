"""Guests' credentials. None is stored: each is a keyed hash of its instance's id.

So one can be checked from the moment its instance has a row, and goes with that row.
"""

from __future__ import annotations

from hotplate.cloud.client import Cloud
from hotplate.engine.run import RootFacts, Runtime
from hotplate.records import Instance
from hotplate.sdk import Credential

TOKEN_PREFIX = "hotplate-guest-"
USUAL_URL = "http://127.0.0.1:8004"  # Where `hotplate serve` would answer for this home.
URL_IN_MEMO, RENEWALS_IN_MEMO = "guest url", "guest renewals"


def is_reachable(runtime: Runtime, cloud: Cloud | None) -> bool:
    """The sandbox, which alone invents what a template names, has its guests in this process."""
    return bool(runtime.public_url or cloud is None or cloud.invent)


def credential_of(
    runtime: Runtime, root: RootFacts, instance: Instance, stack_name: str
) -> Credential:
    subject = f"{instance.id}/{instance.memo.get(RENEWALS_IN_MEMO, 0)}"

    def derived(purpose: str) -> str:
        return runtime.database.sealer.derive(purpose, subject)

    stack_id, stack_name, name = instance.moved_from or (
        instance.stack_id,
        stack_name,
        instance.name,
    )
    return Credential(
        url=instance.memo.get(URL_IN_MEMO) or runtime.public_url or USUAL_URL,
        project_id=root.project_id or "local",
        stack_name=stack_name,
        stack_id=stack_id,
        resource=name,
        key=instance.id,
        secret=derived("guest secret"),
        token=f"{TOKEN_PREFIX}{instance.id}-{derived('guest token')}",
    )
