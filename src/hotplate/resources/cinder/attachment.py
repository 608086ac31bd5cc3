"""The attachment of a volume to a server."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

from hotplate.resources.cinder import detachment, obstacles, volume_state
from hotplate.resources.cinder.detachment import ATTACHMENTS
from hotplate.resources.cinder.volume_state import Body
from hotplate.resources.common import adoption, servers
from hotplate.resources.common.obstacles import lock
from hotplate.resources.common.ownership import is_leaving
from hotplate.resources.common.patience import Patience
from hotplate.sdk import (
    Claim,
    CloudError,
    Context,
    Holder,
    Observation,
    Properties,
    ResourceError,
    ResourceType,
    State,
    prop,
)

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
    borrows_id = True

    def __init__(self, context: Context, props: AttachmentProperties) -> None:
        super().__init__(context, props)
        self._patience = Patience(context)
        self._is_shared = False

    @classmethod
    def claims(cls, props: AttachmentProperties) -> Iterable[Claim]:
        return [Claim("cinder.volume", props.volume_id, shareable=True)]

    async def prepare(self) -> None:
        server_id, volume_id = self.props.instance_uuid, self.props.volume_id
        if not await self._server():
            raise ResourceError(f"The cloud has no server with the id {server_id!r}.")
        found = await self.context.until("the server and the volume to be idle", self._attachable)
        self._is_shared = bool(found.body.get("multiattach"))
        if await self._listed_by_nova():
            raise ResourceError(
                f"Volume {volume_id} is attached to server {server_id} already, and not by this "
                "resource."
            )
        others = [each for each in volume_state.servers_of(found.body) if each != server_id]
        if others and not self._is_shared:
            raise ResourceError(f"Volume {volume_id} is attached to another server, {others[0]}.")
        self.context.memo["was_detached"] = True

    async def create(self) -> str:
        fields = {"volumeId": self.props.volume_id}
        if self.props.mountpoint:
            fields["device"] = self.props.mountpoint
        try:
            await self.cloud.nova.post(
                "servers", self.props.instance_uuid, ATTACHMENTS, body={"volumeAttachment": fields}
            )
        except CloudError as error:
            lost_its_turn = self._is_shared and error.status == HTTPStatus.BAD_REQUEST
            if lost_its_turn or error.status == HTTPStatus.CONFLICT:
                self._retry_for_a_while(error)
            raise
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
        attached = self._listed_by_cinder(found.body)
        if not listed and not attached:
            return Observation(State.GONE, "the volume is not attached; Nova may have given up")
        if found.state is State.FAILED:
            return found
        if found.state is State.READY and listed and (attached or await self._is_shelved()):
            return Observation.ready()
        if found.state is State.PENDING or found.body["status"] == "reserved":
            return self._patience.busy(found.seen)
        seen = f"only {'Nova' if listed else 'Cinder'} lists the attachment"
        return self._patience.idle(seen, f"{seen}, and the volume has {found.seen}")

    async def delete(self) -> None:
        await self._until_detachable()
        if await self._is_left_to_server():
            return
        await self.context.once("the detachment", done=self._is_dropped, send=self._detach)
        await detachment.until_detached(self.context, self.props.instance_uuid, self.id)

    async def observe_deletion(self) -> Observation:
        volume = await detachment.held_volume(self.cloud, self.props.instance_uuid, self.id)
        if volume is None or await self._is_left_to_server():
            return Observation.ready()
        return Observation.pending(f"still attached, with status {volume['status']}")

    async def adopt(self, data: Mapping[str, Any]) -> str:
        adoption.require_same("The attachment", "volume", self.id, self.props.volume_id)
        server = await servers.read(self.cloud, adoption.require_uuid(self.props.instance_uuid))
        first = await servers.first_volumes(self.cloud, server) if server else []
        if server and not server["image"] and first == [self.id]:
            raise ResourceError("The volume is the server's root disk, which cannot be detached.")
        return self.id

    async def holders(self, *, deleting: bool) -> list[Holder]:
        server_id, volume_id = self.props.instance_uuid, self.props.volume_id
        found = await lock(self.cloud, server_id)
        if deleting or not volume_id:
            return found
        # Until it has been made, its own server has the volume by somebody else's doing.
        is_begun = self.context.physical_id or self.context.memo.get("was_detached")
        own = server_id if is_begun else None
        return found + await obstacles.of_attaching(self.cloud, volume_id, own)

    async def attribute(self, name: str) -> Any:
        return None  # It is no object of its own, so there is nothing to show.

    async def _attachable(self) -> Observation:
        if task := servers.task_of(await self._server()):
            return self._patience.busy(f"the server's task is {task}")
        found = await volume_state.observe(self.cloud, self.props.volume_id)
        return self._patience.busy(found.seen) if found.state is State.PENDING else found

    async def _until_detachable(self) -> None:
        """Detaching is refused while the volume or the server is busy."""
        reservation = Patience(self.context)

        async def look() -> Observation:
            if not await self._listed_by_nova():
                return Observation.ready()
            if task := servers.task_of(await self._server()):
                return self._patience.busy(f"the server's task is {task}")
            volume = await volume_state.read(self.cloud, self.id)
            status = volume["status"] if volume else "gone"
            if volume_state.STATES.get(status) is State.PENDING:
                return self._patience.busy(f"status {status}")
            # An attach that timed out leaves the volume reserved for good.
            if status == "reserved" and not await self._is_shelved() and reservation.lasts():
                return Observation.pending("status reserved")
            return Observation.ready()

        await self.context.until("the attachment to be idle", look)

    async def _detach(self) -> None:
        try:
            await self.cloud.nova.delete("servers", self.props.instance_uuid, ATTACHMENTS, self.id)
        except CloudError as error:
            # A shared volume is detached from one server at a time.
            if error.status == HTTPStatus.BAD_REQUEST:
                self._retry_for_a_while(error)
            raise

    def _retry_for_a_while(self, refusal: CloudError) -> None:
        """Have the engine run the step again, unless all has long been idle and still refuses."""
        refusal.transient = self._patience.lasts()

    async def _is_dropped(self) -> bool:
        """The volume's status is no sign: `detaching` may be about another server."""
        gone = await volume_state.read(self.cloud, self.id) is None
        return gone or not await self._listed_by_nova()

    async def _is_left_to_server(self) -> bool:
        """Nova detaches nothing from a broken server, and nothing that Cinder does not list.

        But deleting the server frees its volumes.
        """
        if not is_leaving(self.context, self.props.instance_uuid):
            return False
        if (await self._server()).get("status") in _SERVER_CANNOT_DETACH:
            return True
        volume = await volume_state.read(self.cloud, self.id)
        return not (volume is None or self._listed_by_cinder(volume) or await self._is_shelved())

    async def _is_shelved(self) -> bool:
        """A server that is on no host only reserves its volumes."""
        return (await self._server()).get("status") == "SHELVED_OFFLOADED"

    async def _server(self) -> Body:
        return await servers.read(self.cloud, self.props.instance_uuid) or {}

    def _listed_by_cinder(self, volume: Body) -> bool:
        return self.props.instance_uuid in volume_state.servers_of(volume)

    async def _listed_by_nova(self) -> bool:
        props = self.props
        return await detachment.is_listed_by_nova(self.cloud, props.instance_uuid, props.volume_id)
