"""What secrets, containers and orders share. Each one's id is its reference, as in Heat."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

from hotplate.resources.barbican import api
from hotplate.resources.barbican.api import Fields
from hotplate.resources.common import adoption
from hotplate.sdk import Attribute, Format, Properties, ResourceError, RestObject, State, prop

P = TypeVar("P", bound=Properties)

STATUS = Attribute("The status that Barbican reports.", "string")


def name_prop() -> Any:
    return prop("The name. Without one, a unique name is made up.")


def expiration_prop() -> Any:
    return prop("When Barbican is to destroy it. Without a zone, in UTC.", Format("expiration"))


class BarbicanObject(RestObject[P]):
    """Nothing in Barbican can be changed, so a marker could never be taken off a name."""

    service = "barbican"
    envelope = None
    marked = False
    status_field = "status"
    states: ClassVar[Mapping[str, State]] = {
        "ACTIVE": State.READY,
        "PENDING": State.PENDING,
        "ERROR": State.FAILED,
    }

    def fields(self, props: P) -> Fields:
        fields = super().fields(props)
        return fields | {"name": fields["name"].strip() or self.context.default_name}

    async def read(self) -> Fields | None:
        return await api.read(self.api, self.collection, self.id)

    async def delete(self) -> None:
        await self.api.delete(self.collection, api.id_of(self.id))

    async def adopt(self, data: Mapping[str, Any]) -> str:
        adoption.require_uuid(api.id_of(self.id))
        body = await self.read()
        if body is None:
            return self.id  # The engine's own look reports that.
        await self.take_on(body)
        return str(body[self.id_field])

    async def take_on(self, body: Fields) -> None:
        """Another project's can be read through an ACL, but only one's own are listed."""
        own = await api.named(self.api, self.collection, body["name"])
        if body[self.id_field] not in (one[self.id_field] for one in own):
            raise ResourceError(
                f"{self.id} belongs to another project. To use it, give it as external_id."
            )
