"""OS::Heat::ResourceChain."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from hotplate.resources.groups import members
from hotplate.sdk import Child, Invalid, Member, Members, NestType, Properties, prop


class ChainProperties(Properties):
    resources: list[str] = prop(
        "The members' resource types or template files, in order.", update=True
    )
    concurrent: bool = prop("Make them all at once, not each after the last.", default=False)
    resource_properties: dict[str, Any] | None = prop("The properties of every member.")

    def check(self) -> Iterator[Invalid]:
        room = members.room_for(self, "resource_properties")
        yield from members.too_many("resources", len(self.resources), room)


class ResourceChain(NestType[ChainProperties]):
    """Makes resources of several types with the same properties, named 0, 1, 2 and so on.

    Any attribute of the members is the chain's too, as a list with a value for each.
    """

    name = "OS::Heat::ResourceChain"
    properties = ChainProperties
    more_attributes = "members"
    attributes = {"attributes": members.BY_NAME, "refs": members.REFS}

    @classmethod
    def sample(cls, props: ChainProperties) -> Members:
        return Members(
            members=[
                Member(
                    name=str(index),
                    type=type_name,
                    properties=members.partly_known(props, "resource_properties"),
                    after=[str(index - 1)] if index and not props.concurrent else [],
                    origin=("resources", index),
                    properties_from=("resource_properties",),
                )
                for index, type_name in enumerate(props.resources)
            ]
        )

    def read(self, child: Child, name: str, path: Sequence[Any]) -> Any:
        if name == "refs":
            return members.refs(child, path)
        if name == "attributes":
            return members.by_name(child, name, path)
        return [child.attribute(member, name, path) for member in child.resources]
