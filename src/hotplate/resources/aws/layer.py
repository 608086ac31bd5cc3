"""A type that is a native one under CloudFormation's names.

The native type does all the work, on the layer's own record. So its marker, claims, links and drift
are the layer's too, and only the names of properties have to be translated, in both directions.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any, ClassVar, TypeVar

from hotplate.resources.aws.translation import Into, translated
from hotplate.sdk import Change, Claim, Context, Drift, Invalid, Link, Properties, ResourceType

P = TypeVar("P", bound=Properties)

_TRAITS = (
    "advice",
    "borrows_id",
    "can_snapshot",
    "holds_data",
    "kind",
    "link_kinds",
    "marked",
    "service",
)


def _forwarded(name: str) -> Any:
    def method(self: Layer[Any], *arguments: Any, **options: Any) -> Any:
        return getattr(self.inner, name)(*arguments, **options)

    return method


class Layer(ResourceType[P]):
    # The memo is the native type's. "looked_up" in it has the results of `look_up`: the one that
    # was last applied, and then those of any updates that did not finish.

    native: ClassVar[type[ResourceType[Any]]]
    becomes: ClassVar[Mapping[str, Into]]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for trait in _TRAITS if "native" in vars(cls) else ():
            if trait not in vars(cls):
                setattr(cls, trait, getattr(cls.native, trait))

    def __init__(self, context: Context, props: P) -> None:
        super().__init__(context, props)
        self.inner = self._inner()

    @classmethod
    def translate(cls, plain: Mapping[str, Any]) -> dict[str, Any]:
        """Return the native properties. Any of its own may be missing, or not known yet."""
        return translated(plain, cls.becomes)

    async def look_up(self) -> Mapping[str, Any]:
        """Return the native properties that only the cloud can tell, such as a server's port.

        Declarations cannot ask the cloud, so there the values of `translate` stand in for these.
        """
        return {}

    @classmethod
    def as_native(cls, props: P, looked_up: Mapping[str, Any] | None = None) -> Any:
        return cls.native.properties.restore({**cls.translate(props.plain()), **(looked_up or {})})

    @classmethod
    def erased_by(cls, name: str, new: P) -> bool:
        into = cls.becomes.get(name)
        return into is not None and cls.native.erased_by(into.name, cls.as_native(new))

    @classmethod
    def interrupted_by(cls, name: str, new: P) -> str | None:
        into = cls.becomes.get(name)
        return cls.native.interrupted_by(into.name, cls.as_native(new)) if into else None

    @classmethod
    def lost_with(cls, props: P, spoken_for: Container[str]) -> str | None:
        return cls.native.lost_with(cls.as_native(props), spoken_for)

    @classmethod
    def check_change(cls, old: P, new: P) -> Iterator[Invalid]:
        for invalid in cls.native.check_change(cls.as_native(old), cls.as_native(new)):
            path = tuple(cls._sources(new, str(name))[0] for name in invalid.path[:1])
            yield Invalid(invalid.message, path)

    @classmethod
    def more_services(cls, props: P) -> Iterable[str]:
        return cls.native.more_services(cls.as_native(props))

    @classmethod
    def needs(cls, props: P) -> Iterable[Link]:
        return cls.native.needs(cls.as_native(props))

    @classmethod
    def offers(cls, props: P) -> Iterable[Link]:
        return cls.native.offers(cls.as_native(props))

    @classmethod
    def claims(cls, props: P) -> Iterable[Claim]:
        return cls.native.claims(cls.as_native(props))

    @classmethod
    def claims_within(cls, props: P, physical_id: str) -> Iterable[Claim]:
        return cls.native.claims_within(cls.as_native(props), physical_id)

    @classmethod
    def goes_on_holding(cls, props: P, claim: Claim) -> bool:
        return cls.native.goes_on_holding(cls.as_native(props), claim)

    @classmethod
    def takes_along(cls, props: P) -> Iterable[str]:
        return cls.native.takes_along(cls.as_native(props))

    @classmethod
    def unsettled_by_deleting(cls, props: P) -> Iterable[str]:
        names = cls.native.unsettled_by_deleting(cls.as_native(props))
        return [cls._sources(props, name)[0] for name in names]

    @classmethod
    def detaches(cls, props: P, claim: Claim) -> str | None:
        name = cls.native.detaches(cls.as_native(props), claim)
        return cls._sources(props, name)[0] if name else None

    async def prepare(self) -> None:
        await self._look_up_anew()
        await self.inner.prepare()

    async def create(self) -> str:
        return await self.inner.create()

    async def finish(self) -> None:
        await self.inner.finish()

    async def update(self, change: Change[P]) -> None:
        memo = self.context.memo
        before = memo.get("looked_up", [{}])
        if await self._look_up_anew():
            await self.context.save()
        names = frozenset(self.becomes[name].name for name in change.names & self.becomes.keys())
        earlier = [self.as_native(props, found) for props in change.earlier for found in before]
        await self.inner.update(Change(names, earlier))
        if "looked_up" in memo:
            del memo["looked_up"][:-1]

    async def check_deletion(self, successor: P | None) -> None:
        await self.inner.check_deletion(self.as_native(successor) if successor else None)

    async def delete(self) -> None:
        await self.inner.delete()

    async def adopt(self, data: Mapping[str, Any]) -> str:
        await self._look_up_anew()
        return await self.inner.adopt(data)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        return [own for one in await self.inner.drift(body) for own in self._as_own(one)]

    async def attribute(self, name: str) -> Any:
        return await self.inner.attribute(name)

    find = _forwarded("find")
    observe = _forwarded("observe")
    release = _forwarded("release")
    needs_for_deletion = _forwarded("needs_for_deletion")
    snapshot = _forwarded("snapshot")
    observe_deletion = _forwarded("observe_deletion")
    suspend = _forwarded("suspend")
    resume = _forwarded("resume")
    check = _forwarded("check")
    copy = _forwarded("copy")
    check_restore = _forwarded("check_restore")
    before_restore = _forwarded("before_restore")
    restore = _forwarded("restore")
    after_restore = _forwarded("after_restore")
    export = _forwarded("export")
    holders = _forwarded("holders")

    def _inner(self) -> ResourceType[Any]:
        looked_up = self.context.memo.get("looked_up", [{}])[-1]
        return self.native(self.context, self.as_native(self.props, looked_up))

    async def _look_up_anew(self) -> bool:
        """Return whether that has changed the memo."""
        found, earlier = dict(await self.look_up()), self.context.memo.get("looked_up", [])
        if [found] == (earlier[-1:] or [{}]):
            return False
        self.context.memo["looked_up"] = [*(one for one in earlier if one != found), found]
        self.inner = self._inner()
        return True

    @classmethod
    def _sources(cls, props: P, native_name: str) -> list[str]:
        """Return the properties that go into a native one, with those that are given first."""
        names = [name for name, into in cls.becomes.items() if into.name == native_name]
        return sorted(names, key=lambda name: not props.given(name))

    def _as_own(self, drift: Drift) -> list[Drift]:
        """What none of its properties can set is left to the cloud, and so is no drift."""
        plain, candidates = self.props.plain(), []
        for name in self._sources(self.props, drift.name):
            into = self.becomes[name]
            found = into.back(drift.found, plain.get(name))
            added = list(filter(None, map(into.added, drift.added)))
            candidates.append(dataclasses.replace(drift, name=name, found=found, added=added))
        given = [one for one in candidates if one.name in plain]
        return [one for one in given if one.added or one.found != plain[one.name]] or candidates[:1]
