"""Revisions: a template with its files, environments and parameters, immutable once stored."""

from __future__ import annotations

from typing import Any

from sqlalchemy import bindparam, insert, select

from hotplate.store import subjects, tables
from hotplate.store.database import Transaction
from hotplate.template import Sources

_links, _ID = tables.revision_files, bindparam("id", type_=tables.revisions.c.id.type)
_MANIFEST = select(tables.revisions.c.sealed).where(tables.revisions.c.id == _ID)
_DIGESTS = select(_links.c.digest).where(_links.c.revision_id == _ID)
_FILES = select(tables.files).join(_links).where(_links.c.revision_id == _ID)


def put(tx: Transaction, sources: Sources) -> str:
    """Store the revision unless it is there already, and return its id, which names its content."""
    digests = {key: tx.sealer.digest(text) for key, text in sorted(sources.files.items())}
    listed = {
        "template": sources.template,
        "files": digests,
        "environments": list(sources.environments),
        "availability_zones": sources.availability_zones,
        "parameters": dict(sorted(sources.parameters.items())),
    }
    revision_id = tx.sealer.digest(listed)
    execute, revisions, files = tx.connection.execute, tables.revisions, tables.files
    tx.lock(subjects.REVISIONS, shared=True)  # Or a purge could take what is found here.
    if not tx.insert_if_new(revisions, {"id": revision_id, "sealed": tx.sealer.seal(listed)}):
        return revision_id
    # In one order everywhere, because an insert waits for another host's of the same file.
    for digest, key in sorted({digest: key for key, digest in digests.items()}.items()):
        if not execute(select(files.c.digest).where(files.c.digest == digest)).first():
            tx.insert_if_new(
                files, {"digest": digest, "sealed": tx.sealer.seal(sources.files[key])}
            )
        execute(insert(tables.revision_files).values(revision_id=revision_id, digest=digest))
    return revision_id


def digests(tx: Transaction, revision_id: str) -> set[str]:
    return set(tx.connection.execute(_DIGESTS, {"id": revision_id}).scalars())


def manifest(tx: Transaction, revision_id: str) -> dict[str, Any]:
    """It has the digests of the files in place of their texts."""
    return dict(tx.sealer.open(tx.connection.execute(_MANIFEST, {"id": revision_id}).scalar_one()))


def get(tx: Transaction, revision_id: str) -> Sources:
    listed, found = manifest(tx, revision_id), tx.connection.execute(_FILES, {"id": revision_id})
    texts = {row.digest: tx.sealer.open(row.sealed) for row in found}
    return Sources(
        template=listed["template"],
        files={key: texts[digest] for key, digest in listed["files"].items()},
        environments=tuple(listed["environments"]),
        parameters=listed["parameters"],
        availability_zones=listed["availability_zones"],
    )
