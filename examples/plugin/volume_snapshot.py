"""A plug-in that adds a type for Cinder's snapshots. See docs/plugins.md."""

from collections.abc import Container

from hotplate.sdk import Attribute, Properties, RestObject, State, prop


class SnapshotProperties(Properties):
    volume: str = prop("The volume to take it of.", names="cinder.volume")
    name: str | None = prop("The name. Without one, a unique name is made up.", update=True)
    description: str | None = prop("What it is for.", update=True)


class VolumeSnapshot(RestObject[SnapshotProperties]):
    """A volume's contents as they were when this resource was made."""

    name = "Example::VolumeSnapshot"
    service = "cinder"
    kind = "cinder.snapshot"  # So that a volume's `snapshot_id` can name it.
    properties = SnapshotProperties
    attributes = {"size": Attribute("The size in GiB.", "integer")}
    holds_data = True

    collection, envelope, listed_as = "snapshots", "snapshot", "snapshots"
    can_filter = False  # Cinder refuses to search by the description, which has the marker.
    renamed = {"volume": "volume_id"}
    status_field = "status"
    states = {
        "available": State.READY,
        "creating": State.PENDING,
        "deleting": State.PENDING,
        "error": State.FAILED,
    }

    @classmethod
    def lost_with(cls, props: SnapshotProperties, spoken_for: Container[str]) -> str:
        return "its contents"

    async def delete(self) -> None:
        # A step may be run twice, and Cinder refuses to delete what it is deleting already.
        found = await self.read()
        if found and found["status"] != "deleting":
            await super().delete()


TYPES = [VolumeSnapshot]
