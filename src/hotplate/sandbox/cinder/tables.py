"""Cinder's tables, and the steps that finish work on any of them."""

from __future__ import annotations

from hotplate.sandbox.cinder.service import save
from hotplate.sandbox.store import Doc, Table
from hotplate.sandbox.world import World, step

VOLUMES = Table("volume", ("metadata", "name", "project_id", "volume_type_id", "_attachment_ids"))
SNAPSHOTS = Table("snapshot", ("metadata", "name", "volume_id", "project_id"))
BACKUPS = Table("backup", ("name", "volume_id", "project_id"))

WORK_S = 0.2
_TABLES = {table.kind: table for table in (VOLUMES, SNAPSHOTS, BACKUPS)}


def begin(world: World, table: Table, doc: Doc, status: str, /, **outcome: object) -> Doc:
    """Put an object in a passing status, and change it to `outcome` a moment later."""
    world.later(WORK_S, finish_storage_work, table.kind, doc["id"], status, outcome)
    return save(world, table, doc, status=status)


@step
def finish_storage_work(world: World, kind: str, id_: str, status: str, outcome: Doc) -> None:
    doc = world.store.get(_TABLES[kind], id_)
    if doc and status == doc["status"] == "deleting":
        world.store.delete(_TABLES[kind], id_)
    elif doc and status == doc["status"]:
        save(world, _TABLES[kind], doc, **outcome)
