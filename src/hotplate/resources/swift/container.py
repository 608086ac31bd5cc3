"""OS::Swift::Container."""

from __future__ import annotations

from collections.abc import Container as Ids
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from hotplate.resources.common.adoption import require_same
from hotplate.resources.swift import spellings
from hotplate.resources.swift.base import (
    LOCATION_ATTRIBUTES,
    META,
    READ,
    WRITE,
    BaseContainer,
    is_secret,
    shown,
)
from hotplate.resources.swift.storage import Headers, as_changes
from hotplate.sdk import (
    Attribute,
    Change,
    Claim,
    Drift,
    Invalid,
    Link,
    Properties,
    ResourceError,
    prop,
)

_ACCOUNT_META = "x-account-meta-"
_COUNTERS = {"ObjectCount": "x-container-object-count", "BytesUsed": "x-container-bytes-used"}


class ContainerProperties(Properties):
    name: str | None = prop("The name. Without one, a unique name is made up.")
    readers: str | None = prop(
        "Who else may read its objects, such as .r:* for everybody.",
        key="X-Container-Read",
        update=True,
    )
    writers: str | None = prop(
        "Who else may write its objects, as PROJECT:USER.", key="X-Container-Write", update=True
    )
    metadata: dict[str, Any] = prop(
        "Its metadata, without the headers' prefix.",
        key="X-Container-Meta",
        default={},
        update=True,
    )
    account_metadata: dict[str, Any] = prop(
        "Metadata for the project's whole account. It stays when the container is deleted.",
        key="X-Account-Meta",
        default={},
        update=True,
    )
    purge: bool = prop(
        "Whether its objects are deleted with it. Otherwise it can be deleted only when empty.",
        key="PurgeOnDelete",
        default=False,
        update=True,
    )

    def check(self) -> Iterator[Invalid]:
        plain = self.plain()
        for name in ("X-Container-Read", "X-Container-Write"):
            yield from spellings.check_text(plain.get(name), name)
        for name in ("X-Container-Meta", "X-Account-Meta"):
            if isinstance(plain[name], dict):
                yield from spellings.check_metadata(list(plain[name].items()), name)
        yield from spellings.check_container_name(self.name, "name")


class Container(BaseContainer[ContainerProperties]):
    """A container for objects. One that has its name already is never taken over."""

    name = "OS::Swift::Container"
    properties = ContainerProperties
    attributes = {
        **LOCATION_ATTRIBUTES,
        "RootURL": Attribute("The URL of the project's account.", "string"),
        "ObjectCount": Attribute("How many objects it has.", "integer"),
        "BytesUsed": Attribute("Their size in all.", "integer"),
        "HeadContainer": Attribute("Its headers, with any keys masked.", "map"),
    }
    moving_attributes = (*_COUNTERS, "HeadContainer")
    link_kinds = frozenset(["swift.container"])
    not_empty = "Deleting non-empty container ({}) when PurgeOnDelete is False"
    advice = "To delete one that has objects, empty it, or first update it with PurgeOnDelete."

    @classmethod
    def lost_with(cls, props: ContainerProperties, spoken_for: Ids[str]) -> str | None:
        return "its objects" if props.purge else None

    @classmethod
    def claims(cls, props: ContainerProperties) -> Iterable[Claim]:
        return [Claim("swift.container", props.name)] if props.name else []

    @classmethod
    def offers(cls, props: ContainerProperties) -> Iterable[Link]:
        return [Link("swift.container", props.name)] if props.name else []

    @property
    def wanted_name(self) -> str:
        return self.props.name or self.context.default_name

    @property
    def purges(self) -> bool:
        return self.props.purge

    def headers(self, props: ContainerProperties) -> dict[str, str]:
        lists = {READ: spellings.acl(props.readers), WRITE: spellings.acl(props.writers)}
        given = {name: text for name, text in lists.items() if text}
        return spellings.headers(META, props.metadata) | given

    async def prepare(self) -> None:
        await self._account_changes([])  # To refuse before anything is made.
        await super().prepare()

    async def finish(self) -> None:
        await super().finish()
        await self._change_account([])

    async def update(self, change: Change[ContainerProperties]) -> None:
        if "X-Account-Meta" in change:
            await self._change_account(change.earlier)
        await super().update(change)

    async def adopt(self, data: Mapping[str, Any]) -> str:
        require_same(self.id, "name", self.id, self.props.name or self.id)
        return await super().adopt(data)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        props = self.props
        lists = {
            "X-Container-Read": (READ, props.readers),
            "X-Container-Write": (WRITE, props.writers),
        }
        drifts = [
            Drift(name, body.get(header))
            for name, (header, text) in lists.items()
            if body.get(header, "") != spellings.acl(text)
        ]
        drifts += _metadata_drift("X-Container-Meta", META, props.metadata, body)
        if wanted := props.account_metadata:
            account = await self.storage.account_headers()
            drifts += _metadata_drift("X-Account-Meta", _ACCOUNT_META, wanted, account)
        return drifts

    async def attribute(self, name: str) -> Any:
        if name in _COUNTERS:
            return int((await self.body())[_COUNTERS[name]])
        return self.storage.swift.url() if name == "RootURL" else await super().attribute(name)

    async def _change_account(self, earlier: Iterable[ContainerProperties]) -> None:
        if due := await self._account_changes(earlier):
            await self.storage.swift.transfer("POST", headers=as_changes(due))

    async def _account_changes(self, earlier: Iterable[ContainerProperties]) -> dict[str, str]:
        """The account is shared: its TempURL keys are kept, and so is what others have changed."""
        wanted = spellings.headers(_ACCOUNT_META, self.props.account_metadata)
        before = [spellings.headers(_ACCOUNT_META, one.account_metadata) for one in earlier]
        current = await self.storage.account_headers() if wanted or any(before) else {}
        due = {name: value for name, value in wanted.items() if current.get(name) != value}
        if any(is_secret(name) and name in current for name in due):
            raise ResourceError(
                "The account has another TempURL key, and replacing it would break every URL that "
                "was signed with it. Put Temp-URL-Key in X-Container-Meta instead."
            )
        return due | {
            name: ""
            for old in before
            for name, value in old.items()
            if name not in wanted and current.get(name) == value and not is_secret(name)
        }


def _metadata_drift(
    name: str, prefix: str, metadata: Mapping[str, Any], current: Headers
) -> list[Drift]:
    """Keys that others have added are theirs."""
    wanted, visible = spellings.headers(prefix, metadata), shown(current)
    if all(current.get(header) == value for header, value in wanted.items()):
        return []
    found = {}
    for key, value in metadata.items():
        header = spellings.header(prefix, key)
        if header not in wanted or current.get(header) == wanted[header]:
            found[key] = value
        elif header in visible:
            found[key] = visible[header]
    return [Drift(name, found)]
