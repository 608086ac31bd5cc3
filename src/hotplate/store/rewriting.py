"""Changing a tree's records outside a job, which is safe only while no job is at work on them."""

from __future__ import annotations

from sqlalchemy import insert, update

from hotplate.records import Instance, Stack
from hotplate.store import rows, tables
from hotplate.store.database import Transaction

_EMPTY_TEMPLATE = {"text": '{"heat_template_version": "2015-04-30"}'}


def put_instance(
    tx: Transaction, root_id: str, instance: Instance, *, is_new: bool = False
) -> None:
    row, table = rows.instance_row(tx.sealer, root_id, instance), tables.instances
    statement = insert(table) if is_new else update(table).where(table.c.id == instance.id)
    tx.connection.execute(statement.values(row))


def put_stack(tx: Transaction, stack: Stack, *, is_new: bool) -> None:
    table = tables.stacks
    if is_new:
        row = rows.nested_stack_row(tx.sealer, stack, _EMPTY_TEMPLATE)
        tx.connection.execute(insert(table).values(row))
        return
    summary = rows.seal_summary(tx.sealer, stack.summary)
    changed = {"path": stack.path, "parent_id": stack.parent_id, "sealed_summary": summary}
    tx.connection.execute(update(table).where(table.c.id == stack.id).values(changed))
