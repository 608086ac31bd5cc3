"""Revisions: a template with its files, environments and parameters, immutable once stored."""

from __future__ import annotations

from sqlalchemy import insert, select

from hotplate.store import tables
from hotplate.store.database import Transaction
from hotplate.template import Sources


def put(tx: Transaction, sources: Sources) -> str:
    """Store the revision unless it is there already, and return its id, which names its content."""
    digests = {key: tx.sealer.digest(text) for key, text in sorted(sources.files.items())}
    manifest = {
        "template": sources.template,
        "files": digests,
        "environments": list(sources.environments),
        "availability_zones": sources.availability_zones,
        "parameters": dict(sorted(sources.parameters.items())),
    }
    revision_id = tx.sealer.digest(manifest)
    execute, revisions, files = tx.connection.execute, tables.revisions, tables.files
    if execute(select(revisions.c.id).where(revisions.c.id == revision_id)).first():
        return revision_id
    execute(insert(revisions).values(id=revision_id, sealed=tx.sealer.seal(manifest)))
    for digest, key in {digest: key for key, digest in digests.items()}.items():
        if not execute(select(files.c.digest).where(files.c.digest == digest)).first():
            execute(insert(files).values(digest=digest, sealed=tx.sealer.seal(sources.files[key])))
        execute(insert(tables.revision_files).values(revision_id=revision_id, digest=digest))
    return revision_id


def get(tx: Transaction, revision_id: str) -> Sources:
    revisions, links = tables.revisions, tables.revision_files
    sealed = tx.connection.execute(select(revisions.c.sealed).where(revisions.c.id == revision_id))
    manifest = tx.sealer.open(sealed.scalar_one())
    query = select(tables.files).join(links).where(links.c.revision_id == revision_id)
    texts = {row.digest: tx.sealer.open(row.sealed) for row in tx.connection.execute(query)}
    return Sources(
        template=manifest["template"],
        files={key: texts[digest] for key, digest in manifest["files"].items()},
        environments=tuple(manifest["environments"]),
        parameters=manifest["parameters"],
        availability_zones=manifest["availability_zones"],
    )
