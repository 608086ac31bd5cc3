"""A stack's revisions, and going back to one of them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from hotplate.clock import utc_text
from hotplate.problems import NotFound, Problem, WrongState
from hotplate.records import Action, Operation, Root, Status, status_of
from hotplate.service.documents import History, HistoryEntry
from hotplate.service.proposals import Aim, Target
from hotplate.service.stacks import Approve, Stacks, Ticket
from hotplate.store import history, queries, revisions
from hotplate.store.database import Transaction


async def history_of(stacks: Stacks, root: Root) -> History:
    return await stacks.runtime.database.read(lambda tx: _history(tx, queries.root(tx, root.id)))


async def request_rollback(
    stacks: Stacks,
    root: Root,
    number: int | None,
    approve: Approve,
    *,
    cloud_name: str | None = None,
    timeout_s: float,
) -> Ticket:
    def read(tx: Transaction) -> Aim:
        revision_id = _chosen(queries.root(tx, root.id), history.changes(tx, root.id), number)
        return Aim(
            revisions.get(tx, revision_id),
            cloud_name,
            action=Action.ROLLBACK,
            undoes_moves_from=history.last_reached(tx, root.id, revision_id),
        )

    async def aim_for(_: Target) -> Aim:
        return await stacks.runtime.database.read(read)

    return await stacks.request_planned(root.id, aim_for, approve, timeout_s=timeout_s)


def revision_numbers(changes: list[Operation]) -> dict[str, int]:
    """A revision is known by its place among the stack's own, which never changes."""
    distinct = dict.fromkeys(one.revision_id for one in changes if one.revision_id)
    return {revision_id: number for number, revision_id in enumerate(distinct, 1)}


def _reached(changes: list[Operation]) -> list[str]:
    return [one.revision_id for one in changes if one.status is Status.COMPLETE and one.revision_id]


def _chosen(root: Root, changes: list[Operation], number: int | None) -> str:
    if number is not None:
        by_number = {n: revision_id for revision_id, n in revision_numbers(changes).items()}
        if number not in by_number:
            message = f"Stack {root.name!r} has no revision {number}. Its last is {len(by_number)}."
            raise NotFound("revision", str(number), Problem(message))
        return by_number[number]
    last = changes[-1]
    if last.action is Action.ROLLBACK and last.status is not Status.COMPLETE and last.revision_id:
        return last.revision_id  # The same command again finishes what it began.
    good = _reached(changes)
    if root.converged:
        good = [revision_id for revision_id in good if revision_id != root.good_revision_id]
    if not good:
        raise WrongState(f"Stack {root.name!r} has no earlier revision that was ever in place.")
    return good[-1]


def _history(tx: Transaction, root: Root) -> History:
    changes = history.changes(tx, root.id)
    numbers, entries = revision_numbers(changes), list[tuple[float, HistoryEntry]]()
    manifests = {key: revisions.manifest(tx, key) for key in numbers}
    earlier: str | None = None
    for one in changes:
        changed = []
        if one.revision_id and earlier:
            changed = list(_differences(manifests[earlier], manifests[one.revision_id]))
        earlier = one.revision_id or earlier
        entry = HistoryEntry(
            revision=numbers.get(one.revision_id or ""),
            time=utc_text(one.requested_at),
            status=status_of(one),
            reason=one.reason,
            changed=changed,
        )
        entries.append((one.generation, entry))
    for move in history.moves(tx, root.id):
        reason = f"{move.old_path} was moved to {move.new_path}"
        entry = HistoryEntry(
            revision=None,
            time=utc_text(move.time),
            status="MOVE_COMPLETE",
            reason=reason,
            changed=[],
        )
        entries.append((move.generation + 0.5, entry))
    good = _reached(changes)
    return {
        "stack_name": root.name,
        "revision": numbers[root.revision_id],
        "good_revision": numbers[good[-1]] if good else None,
        "entries": [entry for _, entry in sorted(entries, key=lambda pair: pair[0])],
    }


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    """Only names: any value may be a secret."""
    for section, noun in (("files", "file"), ("parameters", "parameter")):
        for name in sorted(old[section].keys() | new[section].keys()):
            if old[section].get(name) != new[section].get(name):
                yield f"{noun} {name}"
