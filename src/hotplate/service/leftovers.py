"""The objects that refused to go when their stack was deleted by force."""

from __future__ import annotations

from hotplate.records import Phase
from hotplate.service.documents import Leftover, LeftoverList
from hotplate.service.stacks import Stacks
from hotplate.store import queries
from hotplate.store.database import Transaction


async def leftovers(stacks: Stacks) -> LeftoverList:
    def read(tx: Transaction) -> list[Leftover]:
        return [
            {
                "stack_id": root.id,
                "stack_name": root.name,
                "path": one.label,
                "resource_type": one.written_type,
                "physical_resource_id": one.physical_id,
                "reason": one.reason,
            }
            for root in queries.deleted_with_instances(tx, stacks.tenant)
            for one in queries.instances(tx, root.id)
            if one.phase is not Phase.ABANDONED
        ]

    return {"leftovers": await stacks.runtime.database.read(read)}
