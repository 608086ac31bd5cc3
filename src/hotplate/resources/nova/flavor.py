"""Flavors."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

from hotplate.resources.common import adoption, metadata, sets, versions
from hotplate.resources.common.known import are_known
from hotplate.sdk import Attribute, Change, Claim, Drift, Observation, Properties, RestObject, prop

_IS_PUBLIC = "os-flavor-access:is_public"


class FlavorProperties(Properties):
    name: str | None = prop("The name. Without one, a unique name is made up.")
    flavorid: str | None = prop("The id. Without one, or with `auto`, Nova chooses.")
    vcpus: int = prop("The number of virtual CPUs.")
    ram: int = prop("The memory in MiB.")
    disk: int = prop("The root disk in GiB. With 0 it is as large as the image.", default=0)
    ephemeral: int = prop("The scratch disk in GiB.", default=0)
    swap: int = prop("The swap disk in MiB.", default=0)
    rxtx_factor: float = prop("Its share of a network's bandwidth.", default=1.0)
    is_public: bool = prop("Whether every project may use it.", default=True)
    tenants: list[str] = prop(
        "The projects that may use it if it is not public. With none, the stack's own may.",
        names="keystone.project",
        default=[],
        update=True,
    )
    extra_specs: dict[str, Any] | None = prop(
        "Keys and values for the scheduler and the hypervisor. Those that others set are left "
        "alone.",
        update=True,
    )

    def chosen_id(self) -> str | None:
        return None if self.flavorid in ("", "auto") else self.flavorid


class Flavor(RestObject[FlavorProperties]):
    """A size of server. Servers that exist keep their size when it is deleted."""

    name = "OS::Nova::Flavor"
    service = "nova"
    kind = "nova.flavor"
    properties = FlavorProperties
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "extra_specs": Attribute("The extra specs.", "map"),
        "is_public": Attribute("Whether every project may use it.", "boolean"),
    }
    collection = listed_as = "flavors"
    envelope = "flavor"
    renamed: ClassVar[Mapping[str, str]] = {
        "ephemeral": "OS-FLV-EXT-DATA:ephemeral",
        "is_public": _IS_PUBLIC,
    }
    not_fields = frozenset({"flavorid", "tenants", "extra_specs"})

    @classmethod
    def claims(cls, props: FlavorProperties) -> Iterable[Claim]:
        if are_known(props, "flavorid") and (chosen := props.chosen_id()):
            yield Claim("nova.flavor", chosen)
        if props.name:
            yield Claim("nova.flavor_name", props.name)

    def fields(self, props: FlavorProperties) -> dict[str, Any]:
        return super().fields(props) | ({"id": props.flavorid} if props.chosen_id() else {})

    async def prepare(self) -> None:
        await versions.require(self.cloud, "nova", "2.55", "A flavor")  # For its description.

    async def find(self) -> str | None:
        listed = await self.api.list("flavors", key="flavors", query={"is_public": "None"})
        ours = (one for one in listed if one.get("description") == self.context.marker)
        return next((one["id"] for one in ours), None)

    async def observe(self) -> Observation:
        found = await super().observe()
        return Observation.gone() if self._is_anothers(found.body) else found

    async def delete(self) -> None:
        if not self._is_anothers(await self.read() or {}):
            await super().delete()

    def _is_anothers(self, body: Mapping[str, Any]) -> bool:
        """A chosen id can be used again once it is free. But a flavor's size never changes."""
        if not (body and self.props.chosen_id()):
            return False
        return any(body[key] != value for key, value in self._unchangeable().items())

    def _unchangeable(self) -> dict[str, Any]:
        return {key: getattr(self.props, key) for key in ("vcpus", "ram", "disk")}

    async def finish(self) -> None:
        await self._set_specs(())
        await self._set_access(())
        await self.put({"description": None})

    async def update(self, change: Change[FlavorProperties]) -> None:
        if "extra_specs" in change:
            await self._set_specs(change.earlier)
        if "tenants" in change:
            await self._set_access(change.earlier)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        wanted = self.props.extra_specs or {}
        found = metadata.as_found(await self._specs(), wanted)
        drifts = [Drift("extra_specs", found)] if found != wanted else []
        return drifts + sets.drift("tenants", await self._access(), self._tenants(self.props))

    async def take_on(self, body: dict[str, Any]) -> None:
        for key, value in self._unchangeable().items():
            adoption.require_same(self.id, key, body[key], value)

    async def attribute(self, name: str) -> Any:
        if name == "extra_specs":
            return await self._specs()
        return await super().attribute(_IS_PUBLIC if name == "is_public" else name)

    async def _specs(self) -> dict[str, str]:
        return dict((await self.api.get("flavors", self.id, "os-extra_specs"))["extra_specs"])

    async def _set_specs(self, earlier: Sequence[FlavorProperties]) -> None:
        to_set, to_remove = metadata.differences(
            await self._specs(),
            self.props.extra_specs or {},
            [props.extra_specs or {} for props in earlier],
        )
        if to_set:
            await self.api.post("flavors", self.id, "os-extra_specs", body={"extra_specs": to_set})
        for key in to_remove:
            await self.api.delete("flavors", self.id, "os-extra_specs", key)

    def _tenants(self, props: FlavorProperties) -> list[str]:
        return [] if props.is_public else props.tenants or [self.cloud.project_id]

    async def _access(self) -> list[str]:
        if self.props.is_public:
            return []
        listed = await self.api.list("flavors", self.id, "os-flavor-access", key="flavor_access")
        return [one["tenant_id"] for one in listed]

    async def _set_access(self, earlier: Sequence[FlavorProperties]) -> None:
        await sets.reconcile(
            await self._access(),
            self._tenants(self.props),
            [tenant for props in earlier for tenant in self._tenants(props)],
            partial(self._act, "addTenantAccess"),
            partial(self._act, "removeTenantAccess"),
        )

    async def _act(self, action: str, tenant: str) -> None:
        await self.api.post("flavors", self.id, "action", body={action: {"tenant": tenant}})
