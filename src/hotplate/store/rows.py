"""Records to rows and back."""

from __future__ import annotations

import dataclasses
import json
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from sqlalchemy import Row

from hotplate.claims import Claim
from hotplate.lazy import lazy
from hotplate.records import (
    Action,
    Approval,
    Binding,
    Event,
    Instance,
    Listed,
    Operation,
    Options,
    Output,
    Phase,
    Root,
    Stack,
    Status,
    Summary,
    Wait,
)
from hotplate.store import tables
from hotplate.store.errors import Damaged
from hotplate.store.sealing import Sealer
from hotplate.values import Value

AnyRow = Row[*tuple[Any, ...]]
_Codec = tuple[Callable[[Any], Any], Callable[[Any], Any]]

_ALL_INSTANCE_COLUMNS = tables.instances.columns.keys()
_INSTANCE_COLUMNS = [name for name in _ALL_INSTANCE_COLUMNS if name not in ("root_id", "sealed")]
# A field that has its default is not stored, so changing a default needs a migration.
_SEALED_DEFAULTS = {
    field.name: field.default_factory() if callable(field.default_factory) else field.default
    for field in dataclasses.fields(Instance)
    if field.name not in _INSTANCE_COLUMNS
}
_sealed_fields = operator.attrgetter(*_SEALED_DEFAULTS)
# Calling an enum is ten times slower.
_PHASES = {one.value: one for one in Phase}
_ACTIONS = {one.value: one for one in Action}
_STATUSES = {one.value: one for one in Status}


def _flat(values: Mapping[str, Value]) -> dict[str, Any]:
    return {name: [value.data, value.secret] for name, value in values.items()}


def _values(flat: Mapping[str, Any]) -> dict[str, Value]:
    return {name: Value(*pair) for name, pair in flat.items()}


def _claim(kind: str, key: str, span: list[int]) -> Claim:
    return Claim(kind, key, span=(span[0], span[1]) if span else None)


# For the fields that are not JSON already: how each is written, and how it is read.
_SET: _Codec = sorted, set
_VALUE: _Codec = (lambda value: [value.data, value.secret]), lambda pair: Value(*pair)
_CODECS: dict[str, _Codec] = {
    "wait": (dataclasses.asdict, lambda wait: Wait(**wait)),
    "unsettled": _SET,
    "secret_properties": _SET,
    "uses": _SET,
    "metadata": _VALUE,
    "update_policy": _VALUE,
    "reads": (_flat, _values),
    "secret_paths": (lambda paths: sorted(paths, key=str), lambda paths: set(map(tuple, paths))),
    "claims": (
        lambda claims: sorted([one.kind, one.key, one.span or ()] for one in claims),
        lambda claims: {_claim(*one) for one in claims},
    ),
}


def instance_row(sealer: Sealer, root_id: str, instance: Instance) -> dict[str, Any]:
    fields = zip(_SEALED_DEFAULTS.items(), _sealed_fields(instance), strict=True)
    document = {name: value for (name, default), value in fields if value != default}
    for name in document.keys() & _CODECS.keys():
        document[name] = _CODECS[name][0](document[name])
    row = {name: getattr(instance, name) for name in _INSTANCE_COLUMNS}
    return {**row, "root_id": root_id, "sealed": sealer.seal(document)}


def instance(sealer: Sealer, row: AnyRow) -> Instance:
    """The row has all of its table's columns, in order."""
    fields = dict(zip(_ALL_INSTANCE_COLUMNS, row, strict=True))
    del fields["root_id"]
    fields |= sealer.open(fields.pop("sealed"))
    for name in fields.keys() & _CODECS.keys():
        fields[name] = _CODECS[name][1](fields[name])
    fields["phase"], fields["action"] = _PHASES[fields["phase"]], _ACTIONS[fields["action"]]
    fields["status"] = _STATUSES[fields["status"]]
    return Instance(**fields)


def event_row(sealer: Sealer, root_id: str, event: Event) -> dict[str, Any]:
    return {
        "root_id": root_id,
        "stack_id": event.stack_id,
        "time": event.time,
        "path": event.path,
        "part": event.part,
        "type": event.type,
        "instance_id": event.instance_id,
        "action": event.action,
        "status": event.status,
        "sealed": sealer.seal({"reason": event.reason, "physical_id": event.physical_id}),
        "sealed_properties": None if event.properties is None else sealer.seal(event.properties),
    }


def event(sealer: Sealer, row: AnyRow) -> Event:
    """The row has all of its table's columns, in order."""
    number, root_id, stack_id, time, path, part, type_, instance_id, action, status, sealed, _ = row
    try:
        told = sealer.open(sealed)
    except Damaged as damage:  # Like a reason, an event is only for people.
        told = {"reason": str(damage)}
    return Event(
        number=number,
        root_id=root_id,
        time=time,
        stack_id=stack_id,
        path=path,
        part=part,
        type=type_,
        instance_id=instance_id,
        action=_ACTIONS[action],
        status=_STATUSES[status],
        **told,
    )


def seal_binding(sealer: Sealer, binding: Binding) -> bytes:
    document = dataclasses.asdict(binding)
    return sealer.seal({**document, "identity_urls": sorted(binding.identity_urls)})


def reason(sealer: Sealer, sealed: bytes) -> str:
    """Only people read it, so its loss stops nothing."""
    try:
        return str(sealer.open(sealed))
    except Damaged as damage:
        return str(damage)


def root(sealer: Sealer, row: AnyRow) -> Root:
    if row.sealed_binding is None:
        return _root(row, None)
    document = sealer.open(row.sealed_binding)
    urls = frozenset(document["identity_urls"])
    return _root(row, Binding(**{**document, "identity_urls": urls}))


def listed_root(sealer: Sealer, row: AnyRow) -> Root:
    """For lists, which one damaged stack must not end. Nothing may be run from this."""
    try:
        return root(sealer, row)
    except Damaged:
        return _root(row, None)


def _root(row: AnyRow, binding: Binding | None) -> Root:
    return Root(
        id=row.id,
        name=row.name,
        generation=row.generation,
        epoch=row.epoch,
        revision_id=row.revision_id,
        good_revision_id=row.good_revision_id,
        binding=binding,
        project_id=row.project_id,
        user_id=row.user_id,
        user_name=row.user_name,
        delegation_id=row.delegation_id,
        options=Options(row.timeout_mins, row.rollback, tuple(row.tags)),
        converged=row.converged,
        suspended=row.suspended,
        is_deleted=row.live_name is None,
        protected=frozenset(row.protected),
    )


class _ListedOnDemand(Mapping[str, Listed]):
    """Clients poll a stack for its status, and must not pay for ten thousand resources."""

    def __init__(self, text: str) -> None:
        self._text = text

    @lazy
    def _listed(self) -> dict[str, Listed]:
        return {name: Listed(*listed) for name, listed in json.loads(self._text).items()}

    def __getitem__(self, name: str) -> Listed:
        return self._listed[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)


def seal_summary(sealer: Sealer, summary: Summary) -> bytes:
    listed = {name: [one.type, one.depends_on] for name, one in summary.resources.items()}
    return sealer.seal(
        {
            "description": summary.description,
            "parameters": _flat(summary.parameters),
            "immutable": summary.immutable,
            "resources": json.dumps(listed, separators=(",", ":")),
            "outputs": summary.outputs,
            "parameter_types": summary.parameter_types,
            "output_forms": summary.output_forms,
            "is_cfn": summary.is_cfn,
        }
    )


def summary(sealer: Sealer, sealed: bytes) -> Summary:
    document = sealer.open(sealed)
    return Summary(
        document["description"],
        _values(document["parameters"]),
        document["immutable"],
        _ListedOnDemand(document["resources"]),
        document["outputs"],
        document["parameter_types"],
        document["output_forms"],
        is_cfn=document["is_cfn"],
    )


def seal_outputs(sealer: Sealer, outputs: Mapping[str, Output]) -> bytes:
    return sealer.seal(
        {
            name: [one.value.data, one.value.secret, one.description, one.error, one.headline]
            for name, one in outputs.items()
        }
    )


def status_row(sealer: Sealer, stack: Stack) -> dict[str, Any]:
    names = ("action", "status", "updated_at", "changed_at", "deleted_at")
    return {name: getattr(stack, name) for name in names} | {
        "sealed_reason": sealer.seal(stack.reason)
    }


def nested_stack_row(sealer: Sealer, stack: Stack, template: Mapping[str, str]) -> dict[str, Any]:
    names = ("id", "root_id", "parent_id", "path", "name", "created_at", "revision_id")
    return {
        **{name: getattr(stack, name) for name in names},
        **status_row(sealer, stack),
        "sealed_summary": seal_summary(sealer, stack.summary),
        "sealed_outputs": seal_outputs(sealer, {}),
        "sealed_template": sealer.seal(template),
    }


def stack(sealer: Sealer, row: AnyRow) -> Stack:
    outputs = {
        name: Output(Value(data, secret), *rest)
        for name, (data, secret, *rest) in sealer.open(row.sealed_outputs).items()
    }
    why = reason(sealer, row.sealed_reason)
    return _stack(row, why, summary(sealer, row.sealed_summary), outputs)


def listed_stack(sealer: Sealer, row: AnyRow) -> Stack:
    """See `listed_root`."""
    try:
        return stack(sealer, row)
    except Damaged as damage:
        return _stack(row, str(damage), Summary(), {})


def _stack(row: AnyRow, reason: str, summary: Summary, outputs: dict[str, Output]) -> Stack:
    return Stack(
        id=row.id,
        root_id=row.root_id,
        parent_id=row.parent_id,
        path=row.path,
        name=row.name,
        action=Action(row.action),
        status=Status(row.status),
        reason=reason,
        created_at=row.created_at,
        updated_at=row.updated_at,
        changed_at=row.changed_at,
        deleted_at=row.deleted_at,
        revision_id=row.revision_id,
        summary=summary,
        outputs=outputs,
    )


def approval_column(approval: Approval | None) -> dict[str, Any] | None:
    return {"ids": sorted(approval.ids), "made_after": approval.made_after} if approval else None


def operation(sealer: Sealer, row: AnyRow) -> Operation:
    approved = row.approved
    return Operation(
        root_id=row.root_id,
        generation=row.generation,
        action=Action(row.action),
        revision_id=row.revision_id,
        snapshot_id=row.snapshot_id,
        undoable=row.undoable,
        rollback=row.rollback,
        cancelled=row.cancelled,
        observes=row.observes,
        forced=row.forced,
        undoes_moves_from=row.undoes_moves_from,
        approved=approved and Approval(frozenset(approved["ids"]), approved["made_after"]),
        timeout_s=row.timeout_s,
        requested_at=row.requested_at,
        deadline=row.deadline,
        status=Status(row.status),
        reason=reason(sealer, row.sealed_reason),
    )
