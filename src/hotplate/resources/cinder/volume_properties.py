"""What a template can say about a volume."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hotplate.sdk import Invalid, Properties, Range, prop


class VolumeProperties(Properties):
    name: str | None = prop("The name. Without one, a unique name is made up.", update=True)
    description: str | None = prop("Free text about the volume.", update=True)
    size: int | None = prop(
        "The size in GiB, which can grow but not shrink. A volume made from a snapshot, a volume "
        "or a backup has its source's size by default.",
        Range(min=1),
        update=True,
    )
    availability_zone: str | None = prop("The availability zone to put it in.")
    volume_type: str | None = prop(
        "The volume type. A change may move the data to other storage.",
        names="cinder.vtype",
        update=True,
    )
    metadata: dict[str, Any] = prop(
        "Keys and values to store with the volume. Keys that others set are left alone.",
        default={},
        update=True,
    )
    image: str | None = prop(
        "The image to fill it from.", names="glance.image", old_spellings=["imageRef"]
    )
    snapshot_id: str | None = prop("The volume snapshot to fill it from.", names="cinder.snapshot")
    source_volid: str | None = prop("The volume to clone.", names="cinder.volume")
    backup_id: str | None = prop(
        "The backup to fill it from, which outranks any other source. A change overwrites the "
        "volume's data, and is refused while it is attached.",
        names="cinder.backup",
        update=True,
    )
    read_only: bool | None = prop(
        "Whether servers get it read-only. Cinder changes this only while it is detached.",
        update=True,
    )
    scheduler_hints: dict[str, Any] | None = prop("Hints on where Cinder should put it.")
    multiattach: bool = prop(
        "Insist that several servers can attach it, which its volume type must allow.",
        default=False,
        hidden=True,
    )

    def check(self) -> Iterator[Invalid]:
        if self.given("backup_id"):
            return
        # The values are read, because one that is not known yet may turn out to be empty.
        sources = [name for name in ("image", "snapshot_id", "source_volid") if self.given(name)]
        if len(sources) > 1 and all(getattr(self, name) for name in sources):
            yield Invalid(f"Give only one of {' and '.join(sources)}.", (sources[-1],))
        if not any(map(self.given, ("size", "snapshot_id", "source_volid"))):
            yield Invalid("A volume needs a size, or a snapshot_id, source_volid or backup_id.")
