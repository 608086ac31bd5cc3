"""The attachment of a volume to a server."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from hotplate.resources.cinder import volume_state
from hotplate.resources.common.patience import Patience
from hotplate.sdk import (
    Claim,
    Observation,
    Properties,
    ResourceError,
    ResourceType,
    State,
    prop,
)

_ATTACHMENTS = "os-volume_attachments"
_SERVER_CANNOT_DETACH = ("ERROR", "SUSPENDED", "RESCUE")


class AttachmentProperties(Properties):
    # Without `names`, so that a broken server can be deleted first, which alone frees its volumes.
    instance_uuid: str = prop("The id of the server.")
    volume_id: str = prop("The volume.", names="cinder.volume")
    mountpoint: str | None = prop(
        "The device to ask for, such as /dev/vdb. Most hypervisors choose their own, so look for "
        "the volume's id under /dev/disk/by-id instead."
    )


class VolumeAttachment(ResourceType[AttachmentProperties]):
    """Attaches a volume to a server. Its id is the volume's. Any change detaches the volume and
    attaches it anew.
    """

    name = "OS::Cinder::VolumeAttachment"
    service = "cinder"
    properties = AttachmentProperties
    marked = False

    @classmethod
    def claims(cls, props: AttachmentProperties) -> Iterable[Claim]:
        return [Claim("cinder.volume", props.volume_id, shareable=True)]

    async def prepare(self) -> None:
        server_id, volume_id = self.props.instance_uuid, self.props.volume_id
        if await self._server() is None:
            raise ResourceError(f"The cloud has no server with the id {server_id!r}.")
        found = await self.context.until(
            "the volume to be idle", lambda: volume_state.observe(self.cloud, volume_id)
        )
        if await self._listed_by_nova():
            raise ResourceError(
                f"Volume {volume_id} is attached to server {server_id} already, and not by this "
                "resource."
            )
        others = [each for each in volume_state.servers_of(found.body) if each != server_id]
        if others and not found.body.get("multiattach"):
            raise ResourceError(f"Volume {volume_id} is attached to another server, {others[0]}.")
        self.context.memo["was_detached"] = True

    async def create(self) -> str:
        fields = {"volumeId": self.props.volume_id}
        if self.props.mountpoint:
            fields["device"] = self.props.mountpoint
        await self.cloud.nova.post(
            "servers", self.props.instance_uuid, _ATTACHMENTS, body={"volumeAttachment": fields}
        )
        return self.props.volume_id

    async def find(self) -> str | None:
        landed = self.context.memo.get("was_detached") and await self._listed_by_nova()
        return self.props.volume_id if landed else None

    async def observe(self) -> Observation:
        if not self.props.given("instance_uuid"):
            raise ResourceError("An attachment has no id of its own, so it cannot be external.")
        listed = await self._listed_by_nova()
        found = await volume_state.observe(self.cloud, self.id)
        if found.state is State.GONE:
            return found
        attached = self.props.instance_uuid in volume_state.servers_of(found.body)
        if not listed and not attached:
            return Observation(State.GONE, "the volume is not attached; Nova may have given up")
        if found.state is not State.READY:
            return found
        if listed and (attached or await self._is_shelved()):
            return Observation.ready()
        return Observation.pending(f"only {'Nova' if listed else 'Cinder'} lists the attachment")

    async def delete(self) -> None:
        await self.context.until("the attachment to be idle", self._idle)
        if await self._is_left_to_server():
            return
        await self.context.once(
            "the detachment",
            done=self._detaching,
            send=lambda: self.cloud.nova.delete(
                "servers", self.props.instance_uuid, _ATTACHMENTS, self.id
            ),
        )
        patience = Patience(self.context)

        async def detached() -> Observation:
            found = await self.observe_deletion()
            if found.state is not State.PENDING:
                return found
            if found.body.get("status") == "detaching":
                return patience.busy(found.seen)
            return patience.idle(
                found.seen, f"Nova gave up detaching it ({found.seen}). Is the guest using it?"
            )

        await self.context.until("the volume to be detached", detached)

    async def observe_deletion(self) -> Observation:
        volume = await volume_state.read(self.cloud, self.id)
        if volume is None:
            return Observation.ready()
        # Cinder lets go a moment before Nova does, and the next attachment needs both to have.
        held = self.props.instance_uuid in volume_state.servers_of(volume)
        if not (held or await self._listed_by_nova()) or await self._is_left_to_server():
            return Observation.ready()
        return Observation.pending(f"still attached, with status {volume['status']}", volume)

    async def attribute(self, name: str) -> Any:
        return None  # It is no object of its own, so there is nothing to show.

    async def _idle(self) -> Observation:
        """Detaching is refused while the volume is still being attached, or the server is busy."""
        if not await self._listed_by_nova():
            return Observation.ready()
        server, volume = await self._server() or {}, await volume_state.read(self.cloud, self.id)
        if task := server.get("OS-EXT-STS:task_state"):
            return Observation.pending(f"the server's task is {task}")
        status = volume["status"] if volume else "gone"
        reserved = status == "reserved" and not await self._is_shelved()
        if reserved or volume_state.STATES.get(status) is State.PENDING:
            return Observation.pending(f"status {status}")
        return Observation.ready()

    async def _detaching(self) -> bool:
        volume = await volume_state.read(self.cloud, self.id)
        if volume is None or volume["status"] in ("detaching", "available"):
            return True
        return not await self._listed_by_nova()

    async def _is_left_to_server(self) -> bool:
        """Nova detaches nothing from a broken server, but deleting the server frees its volumes."""
        server_id = self.props.instance_uuid
        if not self.context.stack_needs(server_id) or self.context.stack_keeps(server_id):
            return False
        return (await self._server() or {}).get("status") in _SERVER_CANNOT_DETACH

    async def _is_shelved(self) -> bool:
        """A server that is on no host only reserves its volumes."""
        return (await self._server() or {}).get("status") == "SHELVED_OFFLOADED"

    async def _server(self) -> dict[str, Any] | None:
        found = await self.cloud.nova.get_or_none("servers", self.props.instance_uuid)
        return found["server"] if found else None

    async def _listed_by_nova(self) -> bool:
        path = "servers", self.props.instance_uuid, _ATTACHMENTS, self.props.volume_id
        return await self.cloud.nova.get_or_none(*path) is not None
