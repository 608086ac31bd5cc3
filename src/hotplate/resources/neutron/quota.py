"""A project's limits in Neutron."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

from hotplate.resources.neutron import base
from hotplate.resources.neutron.base import Fields
from hotplate.sdk import (
    Change,
    Claim,
    CloudError,
    Drift,
    Observation,
    Properties,
    Range,
    ResourceError,
    ResourceType,
    prop,
)


def _limit_prop(what: str) -> Any:
    return prop(f"How many {what} it may have. -1 means any number.", Range(min=-1), update=True)


class QuotaProperties(Properties):
    project: str = prop("The project.", names="keystone.project")
    floatingip: int | None = _limit_prop("floating IPs")
    network: int | None = _limit_prop("networks")
    port: int | None = _limit_prop("ports")
    rbac_policy: int | None = _limit_prop("RBAC policies")
    router: int | None = _limit_prop("routers")
    security_group: int | None = _limit_prop("security groups")
    security_group_rule: int | None = _limit_prop("security group rules")
    subnet: int | None = _limit_prop("subnets")
    subnetpool: int | None = _limit_prop("subnet pools")

    def limits(self) -> Fields:
        return {name: value for name, value in self.plain().items() if name != "project"}


class Quota(ResourceType[QuotaProperties]):
    """Sets some of a project's limits in Neutron. A limit that it no longer sets goes back to what
    it was before. For administrators.
    """

    name = "OS::Neutron::Quota"
    service = "neutron"
    extension = "quotas"
    properties = QuotaProperties
    advice = "Neutron may refuse a limit below what the project has already."

    @classmethod
    def claims(cls, props: QuotaProperties) -> Iterable[Claim]:
        for name in props.limits():
            yield Claim("neutron.limit", f"{name} of project {props.project}")

    async def create(self) -> str:
        """There is no object to make, and setting limits can be repeated. So `finish` does that."""
        return self.context.default_name

    async def find(self) -> str | None:
        return self.context.default_name

    async def observe(self) -> Observation:
        return Observation.ready(await self._read())

    async def finish(self) -> None:
        await self._set(self.props.limits())

    async def update(self, change: Change[QuotaProperties]) -> None:
        await self._set(self.props.limits())

    async def delete(self) -> None:
        await self._set({})

    async def observe_deletion(self) -> Observation:
        return Observation.ready()

    def export(self) -> dict[str, Any]:
        return {name: str(value) for name, value in self.context.memo.get("before", {}).items()}

    async def adopt(self, data: Mapping[str, Any]) -> str:
        """Heat does not say what the limits were before, so they will go back to the defaults."""
        known = await self._read("default") | dict(data)
        try:
            self.context.memo["before"] = {name: int(known[name]) for name in self.props.limits()}
        except (TypeError, ValueError):
            raise ResourceError("The limits in its resource_data must be whole numbers.") from None
        return self.id

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        return [Drift(name, body[name]) for name in base.differing(self.props.limits(), body)]

    async def _read(self, *more: str) -> Fields:
        if not self.props.project:
            raise ResourceError("A quota cannot have an external_id: it is no object.")
        return dict((await self.cloud.neutron.get("quotas", self.props.project, *more))["quota"])

    async def _write(self, limits: Fields) -> None:
        await self.cloud.neutron.put("quotas", self.props.project, body={"quota": limits})

    async def _set(self, limits: Fields) -> None:
        memo = self.context.memo
        if not (limits or memo.get("before")):
            return
        async with self.context.exclusively(f"Neutron's limits of {self.props.project}"):
            now = await self._read()
            if unknown := sorted(limits.keys() - now.keys()):
                raise ResourceError(f"This cloud's Neutron has no limit on {', '.join(unknown)}.")
            before = memo["before"] = {name: now[name] for name in limits} | memo.get("before", {})
            await self.context.save()
            if earlier := {name: before[name] for name in before if name not in limits}:
                await self._restore(earlier, now)
            if limits:
                await self._write(limits)
            memo["before"] = {name: before[name] for name in limits}

    async def _restore(self, limits: Fields, now: Fields) -> None:
        try:
            if now | limits == await self._read("default"):
                # Only a reset of them all has the project follow the cloud's defaults again.
                await self.cloud.neutron.delete("quotas", self.props.project)
            else:
                await self._write(limits)
        except CloudError as error:
            # One who may not set limits has nothing to put back, and must be able to delete.
            was_never_set = error.status == HTTPStatus.FORBIDDEN and now | limits == now
            if error.status == HTTPStatus.BAD_REQUEST:
                await self._write(limits | {"force": True})  # The project has outgrown them since.
            elif not was_never_set:
                raise
