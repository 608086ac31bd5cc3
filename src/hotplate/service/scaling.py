"""Turning a signal to a scaling policy into an operation, or into nothing at no cost."""

from __future__ import annotations

from typing import Any

from hotplate.engine.catalog import Catalog
from hotplate.planning.scaling import group_of, new_size
from hotplate.problems import WrongState
from hotplate.records import Instance, Status
from hotplate.sdk import PolicyType, ScalableType
from hotplate.store import admission, requests, scalings
from hotplate.store.database import Transaction

_LONGEST_TRIGGER = 200


def request_scaling(
    tx: Transaction, catalog: Catalog, root_id: str, policy: Instance, body: Any, now: float
) -> None:
    """Alarms repeat themselves, so one that is sure to change nothing leaves no trace."""
    policy_type = catalog[policy.type]
    assert issubclass(policy_type, PolicyType)
    _, running = admission.for_action(tx, root_id)
    adjustment = policy_type.adjustment(policy_type.properties.restore(policy.properties))
    groups = scalings.instances_of(
        tx, root_id, lambda name: name in catalog and issubclass(catalog[name], ScalableType)
    )
    group = group_of(adjustment, groups)
    if group is None:
        raise WrongState(f"The scaling policy {policy.path} names no scaling group of its stack.")
    group_type = catalog[group.type]
    assert issubclass(group_type, ScalableType)
    if group_type.is_cooling(group.memo, now):
        return
    if not running and group.status is Status.COMPLETE:
        bounds = group_type.bounds(group_type.properties.restore(group.properties))
        size = len(group_type.roster(group.memo))
        if new_size(adjustment, bounds, size) == size:
            return
    trigger = policy_type.trigger(body)
    if len(trigger) > _LONGEST_TRIGGER:  # By the mark, a secret that is cut in two is still masked.
        trigger = f"{trigger[:_LONGEST_TRIGGER]}…"
    requests.scaling(tx, root_id, policy.path, trigger, now)
