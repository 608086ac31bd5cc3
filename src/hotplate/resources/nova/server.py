"""Servers. The work is done in the modules beside this one; here they meet the engine."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any

from hotplate.resources.cinder.obstacles import of_attaching
from hotplate.resources.common.obstacles import lock
from hotplate.resources.nova import (
    boot,
    changes,
    data_volumes,
    deletion,
    interfaces,
    networks,
    power,
    resize,
    root_disk,
    seats,
    server_adoption,
    server_attributes,
    server_drift,
    server_image,
    user_data,
)
from hotplate.resources.nova.builds import builds_in
from hotplate.resources.nova.interfaces import Interfaces
from hotplate.resources.nova.server_properties import ServerProperties
from hotplate.resources.nova.server_state import ServerHandle
from hotplate.resources.software import feed, polling
from hotplate.sdk import (
    Change,
    Claim,
    Cloud,
    Drift,
    Holder,
    Invalid,
    Link,
    MakePart,
    Observation,
    ResourceError,
    ResourceType,
)

_FREED_BY_DETACHING = ("neutron.port", "neutron.address", "neutron.network", "neutron.subnet")


class Server(ResourceType[ServerProperties]):
    """A virtual machine. With `deletion_policy: Snapshot` it is saved as an image before it is
    deleted. Where Nova soft-deletes, it stays restorable unless it holds a port, volume, network or
    security group that the stack must free or reuse.
    """

    name = "OS::Nova::Server"
    service = "nova"
    kind = "nova.server"
    properties = ServerProperties
    attributes = server_attributes.ATTRIBUTES
    moving_attributes = ("addresses", "networks", "first_address")
    can_snapshot = True
    advice = "Look at its fault and its events, with `openstack server show` and `event list`."

    @classmethod
    def replaced_by(cls, name: str, old: ServerProperties, new: ServerProperties) -> bool:
        if name in ("flavor", "image", "user_data"):
            return bool(getattr(new, f"{name}_update_policy") == "REPLACE")
        return super().replaced_by(name, old, new)

    @classmethod
    def erased_by(cls, name: str, new: ServerProperties) -> bool:
        ignored = new.plain()["user_data_update_policy"] == "IGNORE"
        return name == "image" or (name == "user_data" and not ignored)

    @classmethod
    def interrupted_by(cls, name: str, new: ServerProperties) -> str | None:
        if name == "flavor":
            return "a resize restarts it"
        return "a rebuild restarts it" if cls.erased_by(name, new) else None

    @classmethod
    def lost_with(cls, props: ServerProperties, spoken_for: Container[str]) -> str | None:
        disks = props.disks()
        has_scratch = any(disk.ephemeral_size or disk.ephemeral_format for disk in disks)
        is_local = props.root_disk() is None or has_scratch
        lost = ["its local disks"] * is_local + [
            f"volume {disk.volume_id}" if disk.volume_id else "the volumes that Nova made for it"
            for disk in disks
            if disk.delete_on_termination and (disk.image or disk.snapshot_id or disk.volume_id)
            if not (disk.volume_id and disk.volume_id in spoken_for)
        ]
        return " and ".join(dict.fromkeys(lost)) or None

    @classmethod
    def check_change(cls, old: ServerProperties, new: ServerProperties) -> Iterator[Invalid]:
        if new.root_disk() and new.image and new.image != old.image:
            yield Invalid(
                "The server boots from a volume, so a new image does nothing.", ("image",)
            )
        rebuilds = new.personality and new.user_data_update_policy == "REBUILD"
        if rebuilds and new.user_data != old.user_data:
            yield Invalid(
                "No version of Nova's API rebuilds with both personality and new user_data.",
                ("user_data",),
            )

    @classmethod
    def more_services(cls, props: ServerProperties) -> list[str]:
        return ["swift"] if props.polls_swift else []

    @classmethod
    def expand(cls, props: ServerProperties, part: MakePart) -> Mapping[str, Any]:
        return cls.expand_again(props, part, {})

    @classmethod
    def expand_again(
        cls, props: ServerProperties, part: MakePart, memo: Mapping[str, Any]
    ) -> Mapping[str, Any]:
        rewritten = dict(polling.expand(props, part))
        if props.networks:
            groups = props.plain().get("security_groups")
            rewritten["networks"] = networks.expand(props.networks, groups, part, seats.read(memo))
        return rewritten

    @classmethod
    def needs(cls, props: ServerProperties) -> Iterable[Link]:
        yield from polling.needs(props)
        yield from networks.links(props.networks or [])

    @classmethod
    def claims(cls, props: ServerProperties) -> Iterable[Claim]:
        yield from polling.claims(props)
        # One value that is not known yet must not hide the other claims from a preview.
        if isinstance(props.plain().get("networks"), list):
            yield from networks.claims(props.networks or [])
        for disk in props.disks():
            yield from disk.claims()

    @classmethod
    def unsettled_by_deleting(cls, props: ServerProperties) -> Iterable[str]:
        is_flagged = any(disk.delete_on_termination for disk in props.disks())
        return [props.disks_property] if is_flagged else []

    @classmethod
    def detaches(cls, props: ServerProperties, claim: Claim) -> str | None:
        if claim.kind == "cinder.volume" and claim.key in data_volumes.of(props):
            return props.disks_property
        return "networks" if claim.kind in _FREED_BY_DETACHING else None

    @property
    def _handle(self) -> ServerHandle:
        return ServerHandle(self.context, self.id)

    async def prepare(self) -> None:
        await boot.check_cloud(self.cloud, self.props)
        await feed.prepare(self.context, self.props)
        await user_data.encoded(self.context, self.props)  # It may be too long.
        await interfaces.prepare_boot(self.context, self.props)
        self.context.memo["user_data"] = user_data.digest(self.props)
        self.context.memo["admin_pass"] = self.props.admin_pass

    async def create(self) -> str:
        request = await boot.request(self.context, self.props)
        version = await boot.version_for(self.cloud, self.props)
        reply = await self.cloud.nova.post("servers", body=request, version=version)
        server_id = str(reply["server"]["id"])
        builds_in(self.cloud).expect(server_id, self.context.now())
        return server_id

    async def find(self) -> str | None:
        marker = self.context.marker
        # Only the second shows one that somebody has soft-deleted, which still holds its ports.
        for query in ({"tags": marker}, {"tags": marker, "changes-since": "2000-01-01T00:00:00Z"}):
            for each in await self.cloud.nova.list("servers", "detail", key="servers", query=query):
                if marker in each.get("tags", ()):
                    return str(each["id"])
        return None

    async def observe(self) -> Observation:
        return await builds_in(self.cloud).observe(self._handle)

    async def finish(self) -> None:
        server = self._handle
        current = await server.idle()
        await Interfaces(server, self.props).note_booted()
        await data_volumes.flag_for_deletion(server, self.props)
        await changes.set_tags(server, current, self.props.tags or (), [self.context.marker])
        await feed.publish(self.context)
        polls_hotplate = self.props.takes_deployments and not self.props.polls_swift
        if polls_hotplate and not self.context.is_reachable:
            self.context.note(
                "Hotplate has no --public-url, so the guest cannot fetch deployments."
            )

    async def update(self, change: Change[ServerProperties]) -> None:
        await feed.move(self.context, self.props, change)  # First, as a rebuild hands its URL on.
        await changes.apply(self._handle, self.props, change)

    async def release(self, claim: Claim) -> None:
        server = self._handle
        current = await server.settled()
        if current and current["status"] in ("SOFT_DELETED", "DELETED"):
            await self.delete()  # Somebody deleted it, and only the end frees what it holds.
        elif current and claim.kind == "cinder.volume":
            await data_volumes.detach(server, claim.key)
        elif current:
            await resize.confirm_if_ours(server, current)
            await Interfaces(server, self.props).release(claim)

    async def check_deletion(self, successor: ServerProperties | None) -> None:
        await deletion.check(self._handle)
        if successor:
            await boot.check_cloud(self.cloud, successor)
            await user_data.check_length(self.context, successor)

    async def snapshot(self) -> None:
        await server_image.save(self._handle)

    async def delete(self) -> None:
        await deletion.delete(self._handle, self.props)
        await feed.remove(self.context)

    async def observe_deletion(self) -> Observation:
        return await deletion.observe(self._handle, self.props)

    async def suspend(self) -> None:
        await power.suspend(self._handle)

    async def resume(self) -> None:
        await power.resume(self._handle)

    async def check(self) -> None:
        if (status := (await self.body())["status"]) != "ACTIVE":
            raise ResourceError(f"'status': expected 'ACTIVE', got '{status}'")

    async def copy(self) -> tuple[type[ResourceType[Any]], Mapping[str, Any]] | None:
        return await root_disk.copy(self._handle, self.props)

    async def check_restore(self, copy_id: str) -> None:
        await root_disk.check_restore(self._handle, self.props, copy_id)

    async def before_restore(self) -> None:
        await power.halt(self._handle)

    async def restore(self, copy_id: str) -> None:
        await root_disk.restore(self._handle, self.props, copy_id)

    async def after_restore(self) -> None:
        await power.start_if_halted(self._handle)

    def export(self) -> dict[str, Any]:
        return server_adoption.export(self.context, self.props) | feed.export(self.context)

    async def adopt(self, data: Mapping[str, Any]) -> str:
        await server_adoption.adopt(self._handle, self.props)
        await feed.adopt(self.context, self.props, data)
        return self.id

    @classmethod
    async def adopted_parts(
        cls, cloud: Cloud, props: ServerProperties, physical_id: str, data: Mapping[str, Any]
    ) -> Mapping[str, str]:
        return await server_adoption.helpers(cloud, props, physical_id, data)

    async def metadata(self) -> Mapping[str, Any]:
        return await polling.metadata(self.context, self.props)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        return [one async for one in server_drift.find(self._handle, self.props, body)]

    async def holders(self, *, deleting: bool) -> list[Holder]:
        own = self.context.physical_id
        found = await lock(self.cloud, own)
        if not deleting:
            found += await interfaces.holders(self.context, self.props)
            for volume_id in filter(None, (disk.volume_id for disk in self.props.disks())):
                found += await of_attaching(self.cloud, volume_id, own)
        return found

    async def attribute(self, name: str) -> Any:
        if name == "os_collect_config":
            return polling.settings(self.context, self.props)
        server = await self.body()
        if name == "instance_name":
            return server.get("OS-EXT-SRV-ATTR:instance_name")
        if name == "console_urls":
            return await server_attributes.console_urls(self._handle)
        if name not in ("addresses", "networks", "first_address"):
            return await super().attribute(name)
        ports = await Interfaces(self._handle, self.props).in_order()
        addresses = await server_attributes.addresses(self.cloud.neutron, ports)
        if name == "addresses":
            return addresses
        plain = {key: [entry["addr"] for entry in entries] for key, entries in addresses.items()}
        return plain if name == "networks" else next((ips[0] for ips in plain.values() if ips), "")
