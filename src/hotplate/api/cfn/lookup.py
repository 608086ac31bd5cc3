"""Finding the stack that a request names, and naming it in the answer."""

from __future__ import annotations

from collections.abc import Mapping

from hotplate.api.calls import Call
from hotplate.api.cfn import documents
from hotplate.api.cfn.protocol import ARN, require
from hotplate.api.errors import no_such_stack
from hotplate.api.heat.stack_documents import project_of
from hotplate.service.directory import Place

Asked = Mapping[str, str]


async def place_in(call: Call, asked: Asked, *, or_deleted: bool = False) -> Place:
    """StackName is a name, an id or an ARN. Only the last two reach a deleted stack."""
    require(asked, "StackName")
    arn = ARN.fullmatch(asked["StackName"])
    place = await call.stacks.place(arn["stack"] if arn else asked["StackName"])
    if place.is_deleted and not or_deleted:
        raise no_such_stack(place.name)
    return place


def names_of(call: Call, place: Place) -> documents.Document:
    return documents.stack_names(project_of(call, place.root), place.name, place.id)
