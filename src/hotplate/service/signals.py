"""Taking a signal in, whoever sends it: checked, stored and announced in one transaction."""

from __future__ import annotations

import json
from typing import Any

from hotplate.engine.books import signal_event
from hotplate.engine.redaction import Redactor
from hotplate.engine.run import Runtime
from hotplate.limits import LIMIT_KIND, utf8_size
from hotplate.problems import BadInput, Busy, NotSupported, Problem, WrongState
from hotplate.records import Instance, Phase, Status
from hotplate.sdk import PolicyType, ResourceError
from hotplate.service.scaling import request_scaling
from hotplate.store import events, queries, signals
from hotplate.store.database import Transaction


class BadSignal(BadInput):
    """The resource takes signals, but not this one."""


class TooFrequent(Busy):
    """The same signal may be sent again in a while."""


def admit(runtime: Runtime, root_id: str, path: str, body: Any) -> None:
    """Refuse what is past a limit, before it costs the store a write."""
    limits = runtime.catalog.limits
    if utf8_size(json.dumps(body, ensure_ascii=False, separators=(",", ":"))) > limits.signal_bytes:
        message = f"The signal is larger than {limits.told('signal_bytes')}."
        raise BadSignal([Problem(message, kind=LIMIT_KIND)])
    key = f"{root_id}/{path}"
    if not runtime.signal_rates.admits(key, limits.signals_per_minute, runtime.clock()):
        raise TooFrequent(f"{path} is sent more than {limits.told('signals_per_minute')}.")


def newest_instance(tx: Transaction, root_id: str, path: str) -> Instance | None:
    """Return the one that is being made or changed, or else the one that is in use."""
    own = [
        one
        for one in queries.instances(tx, root_id, path)
        if not (one.part or one.snapshot_id or one.phase is Phase.ABANDONED)
    ]
    return max(
        reversed(own), key=lambda one: (one.status is Status.IN_PROGRESS, one.current), default=None
    )


def deliver(
    tx: Transaction, runtime: Runtime, root_id: str, instance: Instance | None, body: Any
) -> None:
    catalog, now = runtime.catalog, runtime.clock()
    is_waiting = instance is not None and instance.status is Status.IN_PROGRESS
    if queries.root(tx, root_id).suspended and not is_waiting:
        raise WrongState("Signal resource during SUSPEND is not supported.")
    if not (instance and instance.type in catalog and catalog[instance.type].takes_signals):
        raise NotSupported("signal is not supported for resource.")
    resource_type = catalog[instance.type]
    if issubclass(resource_type, PolicyType):
        request_scaling(tx, catalog, root_id, instance, body, now)
        return
    try:
        signal = resource_type.read_signal(
            resource_type.properties.restore(instance.properties), body
        )
    except ResourceError as error:
        raise BadSignal(str(error)) from None
    signals.add(tx, instance, signal.body, now)
    if signal.note is not None:
        stacks = [queries.stack(tx, stack_id) for stack_id in {root_id, instance.stack_id}]
        redact = Redactor([instance], stacks)
        events.add(tx, root_id, signal_event(instance, now, signal.note, redact))
