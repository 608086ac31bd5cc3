"""Records to rows and back."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Row

from hotplate.claims import Claim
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
from hotplate.store.sealing import Sealer
from hotplate.values import Value

AnyRow = Row[*tuple[Any, ...]]

_INSTANCE_FIELDS = [field.name for field in dataclasses.fields(Instance)]
_INSTANCE_COLUMNS = [name for name in _INSTANCE_FIELDS if name in tables.instances.columns]
_SEALED_FIELDS = [name for name in _INSTANCE_FIELDS if name not in _INSTANCE_COLUMNS]


def _flat(values: Mapping[str, Value]) -> dict[str, Any]:
    return {name: [value.data, value.secret] for name, value in values.items()}


def _values(flat: Mapping[str, Any]) -> dict[str, Value]:
    return {name: Value(*pair) for name, pair in flat.items()}


def instance_row(sealer: Sealer, root_id: str, instance: Instance) -> dict[str, Any]:
    document = {name: getattr(instance, name) for name in _SEALED_FIELDS}
    document.update(
        wait=instance.wait and dataclasses.asdict(instance.wait),
        unsettled=sorted(instance.unsettled),
        secret_properties=sorted(instance.secret_properties),
        claims=sorted([claim.kind, claim.key, claim.span or ()] for claim in instance.claims),
        uses=sorted(instance.uses),
        metadata=[instance.metadata.data, instance.metadata.secret],
        update_policy=[instance.update_policy.data, instance.update_policy.secret],
        secret_paths=sorted(instance.secret_paths, key=str),
        reads=_flat(instance.reads),
    )
    row = {name: getattr(instance, name) for name in _INSTANCE_COLUMNS}
    return {**row, "root_id": root_id, "sealed": sealer.seal(document)}


def instance(sealer: Sealer, row: AnyRow) -> Instance:
    fields = sealer.open(row.sealed) | {name: getattr(row, name) for name in _INSTANCE_COLUMNS}
    fields.update(
        phase=Phase(row.phase),
        action=Action(row.action),
        status=Status(row.status),
        wait=fields["wait"] and Wait(**fields["wait"]),
        unsettled=set(fields["unsettled"]),
        secret_properties=set(fields["secret_properties"]),
        claims={Claim(kind, key, span=tuple(span) or None) for kind, key, span in fields["claims"]},
        uses=set(fields["uses"]),
        metadata=Value(*fields["metadata"]),
        update_policy=Value(*fields["update_policy"]),
        secret_paths=set(map(tuple, fields["secret_paths"])),
        reads=_values(fields["reads"]),
    )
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
    return Event(
        number=row.number,
        root_id=row.root_id,
        time=row.time,
        stack_id=row.stack_id,
        path=row.path,
        part=row.part,
        type=row.type,
        instance_id=row.instance_id,
        action=Action(row.action),
        status=Status(row.status),
        **sealer.open(row.sealed),
    )


def seal_binding(sealer: Sealer, binding: Binding) -> bytes:
    document = dataclasses.asdict(binding)
    return sealer.seal({**document, "identity_urls": sorted(binding.identity_urls)})


def root(sealer: Sealer, row: AnyRow) -> Root:
    binding = None
    if row.sealed_binding is not None:
        document = sealer.open(row.sealed_binding)
        binding = Binding(**{**document, "identity_urls": frozenset(document["identity_urls"])})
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


def seal_summary(sealer: Sealer, summary: Summary) -> bytes:
    return sealer.seal(
        {
            "description": summary.description,
            "parameters": _flat(summary.parameters),
            "immutable": summary.immutable,
            "resources": {
                name: [listed.type, listed.depends_on] for name, listed in summary.resources.items()
            },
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
        {name: Listed(*listed) for name, listed in document["resources"].items()},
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
    return Stack(
        id=row.id,
        root_id=row.root_id,
        parent_id=row.parent_id,
        path=row.path,
        name=row.name,
        action=Action(row.action),
        status=Status(row.status),
        reason=sealer.open(row.sealed_reason),
        created_at=row.created_at,
        updated_at=row.updated_at,
        changed_at=row.changed_at,
        deleted_at=row.deleted_at,
        revision_id=row.revision_id,
        summary=summary(sealer, row.sealed_summary),
        outputs={
            name: Output(Value(data, secret), *rest)
            for name, (data, secret, *rest) in sealer.open(row.sealed_outputs).items()
        },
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
        reason=sealer.open(row.sealed_reason),
    )
