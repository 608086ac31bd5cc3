"""What Keystone's objects have in common."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

from hotplate.resources.common import adoption
from hotplate.sdk import Claim, Holder, Invalid, Properties, ResourceError, RestObject, prop

P = TypeVar("P", bound=Properties)
Fields = dict[str, Any]


def name_prop() -> Any:
    return prop("The name. Without one, a unique name is made up.", update=True)


def domain_prop() -> Any:
    return prop(
        "The domain that it is in, which cannot change.",
        names="keystone.domain",
        default="default",
        update=True,
    )


class KeystoneObject(RestObject[P]):
    service = "keystone"
    update_method = "PATCH"
    renamed: ClassVar[Mapping[str, str]] = {"domain": "domain_id"}

    has_unique_name: ClassVar[bool] = True
    """Within its domain, if it has one."""

    filters: ClassVar[Sequence[str]] = ("name", "domain_id")
    """The fields that narrow the search for the marker, for which Keystone has no filter."""

    @classmethod
    def claims(cls, props: P) -> Iterable[Claim]:
        name = getattr(props, "name", None) if cls.has_unique_name else None
        if name:
            domain = getattr(props, "domain", None)
            key = name.lower() + (f" in domain {domain}" if domain else "")
            yield Claim(f"{cls.kind}_name", key)

    @classmethod
    def check_change(cls, old: P, new: P) -> Iterator[Invalid]:
        if getattr(old, "domain", None) != getattr(new, "domain", None):
            yield Invalid(f"Keystone cannot move a {cls.envelope} to another domain.", ("domain",))

    async def find(self) -> str | None:
        fields = self.fields(self.props)
        query = {key: fields[key] for key in self.filters if key in fields}
        listed = await self.api.list(self.collection, key=self.collection, query=query)
        ours = (one for one in listed if one.get(self.marker_field) == self.context.marker)
        return next((one["id"] for one in ours), None)

    async def apply(self, fields: Fields, current: Fields) -> None:
        if fields.get("enabled") is False or fields.keys() & {"name", "password"}:
            await self.keep_access()  # Credentials name the user, the project and their domains.
        await super().apply(fields, current)

    async def keep_access(self) -> None:
        """Raise `ResourceError` if this operation's own login depends on the object."""

    async def check_deletion(self, successor: P | None) -> None:
        await self.keep_access()

    async def contents(self) -> list[Holder]:
        """Return the objects within it, which Keystone would delete along or stumble over."""
        return []

    async def holders(self, *, deleting: bool) -> list[Holder]:
        return await self.contents() if deleting and self.context.physical_id else []

    async def delete(self) -> None:
        if await self.read() is None:
            return
        await self.keep_access()
        if contents := await self.contents():
            some = ", ".join(f"{one.kind} {one.name or one.id}" for one in contents[:5])
            more = f" and {len(contents) - 5} more" if len(contents) > 5 else ""
            raise ResourceError(f"The {self.envelope} is not deleted while it has {some}{more}.")
        await self.remove()

    async def remove(self) -> None:
        await super().delete()

    async def within(self, plural: str, field: str) -> list[Holder]:
        """Return the objects whose field names this one."""
        listed = await self.api.list(plural, key=plural, query={field: self.id})
        return [
            Holder(plural[:-1], one["id"], f"a place in the {self.envelope}", one.get("name", ""))
            for one in listed
            if one.get(field) == self.id
        ]

    async def take_on(self, body: Fields) -> None:
        plain = self.props.plain()
        for name in ("name", "domain"):
            if name in plain:
                found = body.get(self.renamed.get(name, name))
                adoption.require_same(self.id, name, found, plain[name])

    def expected(self, body: Mapping[str, Any]) -> Fields:
        return {name: due for name, due in self.props.plain().items() if name != "domain"}
