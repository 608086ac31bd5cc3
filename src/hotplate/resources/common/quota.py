"""A project's limits in Nova, Cinder or Neutron."""

from __future__ import annotations

import abc
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager
from http import HTTPStatus
from typing import Any, ClassVar, TypeVar

from hotplate.resources.common.settings import Setting, exported
from hotplate.sdk import (
    Claim,
    CloudError,
    Drift,
    Invalid,
    Observation,
    Properties,
    Range,
    ResourceError,
    prop,
)

QUOTAS = "os-quota-sets"
Limits = dict[str, int]


def limit_prop(what: str, *, hidden: bool = False) -> Any:
    return prop(f"{what}, or -1 for no limit.", Range(min=-1), update=True, hidden=hidden)


class QuotaProperties(Properties):
    project: str = prop("The project whose limits these are.", names="keystone.project")

    def limits(self) -> Limits:
        return {name: value for name, value in self.plain().items() if name != "project"}

    def check(self) -> Iterator[Invalid]:
        if not self.limits():
            yield Invalid("A quota needs at least one limit.")


P = TypeVar("P", bound=QuotaProperties)


class ProjectQuota(Setting[P]):
    """The memo has what each limit was before the stack first set it."""

    collection: ClassVar[str] = QUOTAS
    defaults_at: ClassVar[str] = "defaults"

    @abc.abstractmethod
    async def read(self, *path: str) -> Limits | None:
        """Return the project's limits, or what is below them. With no such project, None."""

    @abc.abstractmethod
    async def write(self, limits: Limits, *, is_undoing: bool) -> None: ...

    def may_reset(self) -> bool:
        """Whether deleting the project's quota takes nothing but the limits that `read` shows."""
        return True

    @classmethod
    def claims(cls, props: P) -> Iterable[Claim]:
        kind = f"{cls.service}.limit"
        return [Claim(kind, f"{name} of project {props.project}") for name in props.limits()]

    @property
    def project(self) -> str:
        return self.props.project or self.id  # An external_id is the project's.

    @property
    def _found(self) -> Limits:
        return dict(self.context.memo.get("found", {}))

    async def observe(self) -> Observation:
        limits = await self.read()
        return Observation.gone() if limits is None else Observation.ready(limits)

    async def apply(self) -> None:
        async with self._turn():
            wanted, current = self.props.limits(), await self._current()
            if unknown := sorted(wanted.keys() - current.keys()):
                raise ResourceError(f"This cloud has no limit called {', '.join(unknown)}.")
            self.context.memo["found"] = {name: current[name] for name in wanted} | self._found
            await self.context.save()
            if due := {name: value for name, value in wanted.items() if current[name] != value}:
                await self.write(due, is_undoing=False)
            await self._put_back(self._found.keys() - wanted.keys(), current)

    async def delete(self) -> None:
        if not self._found:
            return
        async with self._turn():
            current = await self.read()
            if current is None or await self._were_defaults(current):
                await self._reset(current)
            else:
                await self._put_back(self._found, current)

    async def _current(self) -> Limits:
        current = await self.read()
        if current is None:
            raise ResourceError(f"The project {self.project} does not exist.")
        return current

    def _turn(self) -> AbstractAsyncContextManager[Any]:
        """A reset must not erase what another resource sets after the limits were read."""
        return self.context.exclusively(f"the limits of {self.project} in {self.service}")

    async def _were_defaults(self, current: Limits) -> bool:
        """Limits that cannot be told from the defaults are to follow those again."""
        return self.may_reset() and current | self._found == await self.read(self.defaults_at)

    async def _reset(self, current: Limits | None) -> None:
        try:
            await self.cloud.service(self.service or "").delete(self.collection, self.project)
        except CloudError as error:
            # One who may not set limits has set none, and must be able to delete the stack.
            is_as_found = current is not None and current | self._found == current
            if not (error.status == HTTPStatus.FORBIDDEN and is_as_found):
                raise
        self.context.memo["found"] = {}

    async def _put_back(self, names: Iterable[str], current: Mapping[str, int]) -> None:
        found = self._found
        earlier = {name: found.pop(name) for name in sorted(names)}
        if due := {name: value for name, value in earlier.items() if current.get(name) != value}:
            await self.write(due, is_undoing=True)
        self.context.memo["found"] = found

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        wanted = self.props.limits()
        return [Drift(name, body.get(name)) for name in wanted if body.get(name) != wanted[name]]

    def export(self) -> dict[str, Any]:
        return {"found": json.dumps(self._found)}

    async def adopt(self, data: Mapping[str, Any]) -> str:
        """Heat keeps no earlier limits, so for its stacks the defaults stand in."""
        earlier = await self.read(self.defaults_at) or {}
        earlier |= exported(data, "found", dict) if "found" in data else {}
        self.context.memo["found"] = {n: earlier[n] for n in self.props.limits() if n in earlier}
        return self.context.default_name
