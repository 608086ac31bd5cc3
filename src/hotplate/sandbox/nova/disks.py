"""Block device mappings: checking them at boot, and making, attaching and releasing volumes.

`server["disks"]` lists the mappings that lead to volumes; local disks are only checked.
"""

from __future__ import annotations

import json
import re
import string
from itertools import product

from hotplate.sandbox import checks, glance
from hotplate.sandbox.cinder import attachments
from hotplate.sandbox.cinder.snapshots import take_snapshot
from hotplate.sandbox.cinder.tables import SNAPSHOTS, VOLUMES
from hotplate.sandbox.cinder.types import require_type
from hotplate.sandbox.cinder.volumes import begin_delete, create_volume
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Account, Call, Fault
from hotplate.sandbox.world import World

DEVICE_TAG = checks.text(60, least=1, pattern="[^,/]*")
_LEGACY = {
    "volume_id": checks.uuid,
    "snapshot_id": checks.uuid,
    "volume_size": checks.integer(1),
    "device_name": checks.text(least=1, pattern="[a-zA-Z0-9._/-]*"),
    "delete_on_termination": checks.boolean,
}
_BAD_ORDER = (
    "Boot sequence for the instance and image/block device mapping combination is not valid."
)


def mapping_fields(call: Call) -> dict[str, checks.Check]:
    current = _LEGACY | {
        "uuid": checks.text(least=1),
        "source_type": checks.one_of("volume", "image", "snapshot", "blank"),
        "destination_type": checks.one_of("local", "volume"),
        "boot_index": checks.optional(checks.integer(-(2**31))),
        **dict.fromkeys(("guest_format", "device_type", "disk_bus"), checks.text()),
        **checks.between(call, 42, tag=DEVICE_TAG),
        **checks.between(call, 67, volume_type=checks.optional(checks.text())),
    }
    return {
        "block_device_mapping": checks.list_of(checks.record(_LEGACY)),
        "block_device_mapping_v2": checks.list_of(checks.record(current)),
    }


def _invalid(reason: str) -> Fault:
    return Fault(400, f"Block Device Mapping is Invalid: {reason}")


def _mappings(asked: Doc) -> list[Doc]:
    legacy, current = asked.get("block_device_mapping"), asked.get("block_device_mapping_v2")
    if legacy and current:
        raise Fault(
            400,
            "Using different block_device_mapping syntaxes is not allowed in the same request.",
        )
    if current:
        return list(current)
    mappings = []
    for old in legacy or ():
        source = "snapshot" if "snapshot_id" in old else "volume"
        if f"{source}_id" not in old or "device_name" not in old:
            raise _invalid("Unrecognized legacy format.")
        index = 0 if old["device_name"].removeprefix("/dev/") == "vda" else -1
        new = {"source_type": source, "destination_type": "volume", "boot_index": index}
        mappings.append(old | new | {"uuid": old[f"{source}_id"]})
    if asked.get("imageRef") and not any(mapping["boot_index"] == 0 for mapping in mappings):
        mappings.append({"source_type": "image", "uuid": asked["imageRef"], "boot_index": 0})
    return mappings


def plan_disks(call: Call, server: Doc, asked: Doc) -> None:
    """Check a boot request's mappings, and reserve the volumes that it names."""
    mappings = _mappings(asked)
    if not mappings:
        raise Fault(400, "Missing imageRef attribute")
    order = sorted(i for x in mappings if (i := x.get("boot_index")) is not None and i >= 0)
    if not order and not asked.get("imageRef"):
        raise _invalid("You specified no image and no bootable volume.")
    if not order or order != list(range(len(order))):
        raise _invalid(_BAD_ORDER)
    for mapping in mappings:
        if mapping.get("source_type") is None:
            raise _invalid("Invalid source_type field.")
        if mapping["source_type"] != "blank" and "uuid" not in mapping:
            raise _invalid("Missing device UUID.")
    mappings = _with_image_volumes(call, server, mappings)
    _check_local(server, [x for x in mappings if x.get("destination_type") != "volume"])
    for mapping in sorted(mappings, key=lambda mapping: mapping.get("boot_index") != 0):
        if mapping.get("destination_type") == "volume":
            _plan_volume(call, server, mapping)


def _with_image_volumes(call: Call, server: Doc, mappings: list[Doc]) -> list[Doc]:
    """The image of a volume-backed server stands for snapshots of its volumes."""
    image = glance.find_image(call, server["image_id"]) or {}
    root = next(mapping for mapping in mappings if mapping.get("boot_index") == 0)
    if not image.get("_snapshots") or root.get("destination_type") == "volume":
        return mappings
    snapshots = [x | {"uuid": x["snapshot_id"]} for x in json.loads(image["block_device_mapping"])]
    return snapshots + [mapping for mapping in mappings if mapping is not root]


def _check_local(server: Doc, mappings: list[Doc]) -> None:
    sizes: dict[bool, list[int]] = {True: [], False: []}
    for mapping in mappings:
        if mapping["source_type"] == "blank":
            sizes[mapping.get("guest_format") == "swap"].append(mapping.get("volume_size", 0))
        elif mapping["source_type"] != "image":
            raise _invalid("A volume or a snapshot needs the destination_type 'volume'.")
        elif mapping["uuid"] != server["image_id"] or mapping.get("boot_index") != 0:
            raise _invalid("Mapping image to local is not supported.")
    if sum(sizes[False]) > server["flavor"]["ephemeral"]:
        raise Fault(
            400,
            "Ephemeral disks requested are larger than the instance type allows. If no size is "
            "given in one block device mapping, flavor ephemeral size will be used.",
        )
    if len(sizes[True]) > 1:
        raise _invalid("More than one swap drive requested.")
    if sum(sizes[True]) > server["flavor"]["swap"]:
        raise Fault(400, "Swap drive requested is larger than instance type allows.")


def _plan_volume(call: Call, server: Doc, mapping: Doc) -> None:
    source, root = mapping["source_type"], mapping.get("boot_index") == 0
    if source != "volume":
        recipe = _recipe(call, mapping)
        server["disks"].append(
            new_disk(call.world, server, mapping, root=root) | {"recipe": recipe}
        )
        return
    if mapping.get("volume_type"):
        raise _invalid("Specifying volume type to existing volume is not supported.")
    volume = call.store.get(VOLUMES, mapping["uuid"])
    if volume is None or not call.owns(volume):
        raise Fault(400, f"Volume {mapping['uuid']} could not be found.")
    if root and not volume["bootable"]:
        raise Fault(400, f"Block Device {volume['id']} is not bootable.")
    server["disks"].append(hold(call, server, volume, mapping, root=root))


def _recipe(call: Call, mapping: Doc) -> Doc:
    source, id_ = mapping["source_type"], mapping.get("uuid", "")
    recipe = {"name": "", "description": "", "size": mapping.get("volume_size")}
    if volume_type := mapping.get("volume_type"):
        try:
            recipe["volume_type"] = require_type(call, volume_type)["id"]
        except Fault:
            raise Fault(400, f"Volume type {volume_type} could not be found.") from None
    if source == "snapshot":
        snapshot = call.store.get(SNAPSHOTS, id_)
        if snapshot is None or not call.owns(snapshot):
            raise _invalid(f"failed to get snapshot {id_}.")
        return recipe | {"snapshot_id": id_}
    if source == "image" and not glance.find_image(call, id_):
        raise _invalid(f"failed to get image {id_}.")
    if not recipe["size"] and source == "image":
        raise Fault(
            400, "Images with destination_type 'volume' need to have a non-zero size specified"
        )
    if not recipe["size"]:
        raise Fault(
            400, "Blank volumes (source: 'blank', dest: 'volume') need to have non-zero size"
        )
    return recipe | {"imageRef": id_ if source == "image" else None}


def new_disk(world: World, server: Doc, options: Doc, *, root: bool = False) -> Doc:
    taken = {disk["device"] for disk in server["disks"]} | {"/dev/sda"}
    letters = ("".join(x) for n in (1, 2, 3) for x in product(string.ascii_lowercase, repeat=n))
    free = next(name for x in letters if (name := f"/dev/sd{x}") not in taken)
    # Like a hypervisor, this keeps the letter that is asked for at most, and not the prefix.
    asked = re.search("d([a-z]+)$", options.get("device_name") or "")
    device = f"/dev/sd{asked[1]}" if asked and f"/dev/sd{asked[1]}" not in taken else free
    return {
        "uuid": world.new_id(),
        "volume_id": None,
        "attachment_id": None,
        "root": root,
        "device": "/dev/sda" if root else device,
        "tag": options.get("tag"),
        "delete_on_termination": options.get("delete_on_termination", False),
    }


def hold(call: Call, server: Doc, volume: Doc, options: Doc, *, root: bool = False) -> Doc:
    """Reserve an existing volume, and return its entry for `server["disks"]`."""
    if volume["multiattach"] and call.version < (2, 60):
        raise Fault(
            400, "Multiattach volumes are only supported starting with compute API version 2.60."
        )
    attachment_id = attachments.reserve(call.world, volume, server["id"])
    disk = new_disk(call.world, server, options, root=root)
    return disk | {"volume_id": volume["id"], "attachment_id": attachment_id}


def make_volumes(world: World, server: Doc) -> None:
    owner = Call(world, Account(server["project_id"], server["user_id"]))
    for disk in server["disks"]:
        if disk["volume_id"] is None:
            disk["volume_id"] = create_volume(owner, disk["recipe"])["id"]


def attach_volumes(world: World, server: Doc) -> None:
    for disk in server["disks"]:
        if disk["attachment_id"] is None:
            volume = world.store.get(VOLUMES, disk["volume_id"])
            if volume is None:
                raise Fault(404, f"Volume {disk['volume_id']} could not be found.")
            disk["attachment_id"] = attachments.reserve(world, volume, server["id"])
        attachments.complete(world, disk["attachment_id"], disk["device"])


def release_volumes(world: World, server: Doc, *, terminate: bool) -> None:
    for disk in server["disks"]:
        attachments.release(world, disk["attachment_id"])
        volume = world.store.get(VOLUMES, disk["volume_id"])
        if volume and terminate and disk["delete_on_termination"]:
            begin_delete(world, volume)  # A snapshot prevents it, and nobody is told.


def root_disk(server: Doc) -> Doc | None:
    return next((disk for disk in server["disks"] if disk["root"]), None)


def snapshot_volumes(call: Call, server: Doc, name: str) -> list[Doc]:
    """Snapshot a server's volumes, and return mappings that would boot from the snapshots."""
    return [
        {
            "source_type": "snapshot",
            "destination_type": "volume",
            "snapshot_id": take_snapshot(call, volume, {"name": name})["id"],
            "volume_size": volume["size"],
            "boot_index": 0 if disk["root"] else None,
            "device_name": disk["device"],
            "delete_on_termination": disk["delete_on_termination"],
        }
        for disk in server["disks"]
        if (volume := call.store.get(VOLUMES, disk["volume_id"]))
    ]
