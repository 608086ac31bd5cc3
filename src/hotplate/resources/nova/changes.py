"""Changing a server in place. Each part looks first, so the whole can be run again."""

from __future__ import annotations

from collections.abc import Iterable

from hotplate.resources.common import metadata
from hotplate.resources.nova import data_volumes, resize, user_data
from hotplate.resources.nova.interfaces import Interfaces
from hotplate.resources.nova.rebuild import Rebuild
from hotplate.resources.nova.server_properties import ServerProperties
from hotplate.resources.nova.server_state import Body, ServerHandle
from hotplate.sdk import Change, CloudError


async def apply(
    server: ServerHandle, props: ServerProperties, change: Change[ServerProperties]
) -> None:
    current = await server.idle()
    interfaces, rebuild = Interfaces(server, props), Rebuild(server, props)
    rebuild_request = await rebuild.plan(current, change)
    if "networks" in change:
        await interfaces.check_change()

    # The resize is first, as Nova refuses the rest while one is unconfirmed. The rebuild is last,
    # so that the fresh guest finds everything else in place.
    if "flavor" in change:
        await resize.resize(server, props.flavor)
    if "networks" in change:
        await interfaces.update()
    if "security_groups" in change:  # Only drift unsettles them.
        await interfaces.regroup()
    if "block_device_mapping" in change or "block_device_mapping_v2" in change:
        await data_volumes.take_back(server, props)  # After a handover, or drift.
    await _label(server, current, props, change)
    if rebuild_request:
        await rebuild.run(rebuild_request)
    if "admin_pass" in change and props.admin_pass:
        await _set_password(server, props.admin_pass)
    if "user_data" in change:
        server.context.memo["user_data"] = user_data.digest(props)


async def set_tags(
    server: ServerHandle, current: Body, wanted: Iterable[str], earlier: Iterable[str]
) -> None:
    """Change the tags one by one, which leaves those that others set."""
    held, tags = set(current.get("tags", ())), set(wanted)
    for tag in sorted(held.intersection(earlier) - tags):
        await server.nova.delete("servers", server.id, "tags", tag)
    for tag in sorted(tags - held):
        await server.nova.put("servers", server.id, "tags", tag, body=None)


async def _set_password(server: ServerHandle, password: str) -> None:
    """Many guests cannot change it. Going back to the one that they have must work all the same."""
    memo = server.context.memo
    if memo.get("admin_pass") == password:
        return
    earlier = memo.pop("admin_pass", None)
    await server.context.save()
    try:
        await server.act("changePassword", {"adminPass": password})
    except CloudError as error:
        if not error.may_have_happened:
            memo["admin_pass"] = earlier
        raise
    memo["admin_pass"] = password


async def _label(
    server: ServerHandle, current: Body, props: ServerProperties, change: Change[ServerProperties]
) -> None:
    name = props.name or server.context.default_name
    if "name" in change and current["name"] != name:
        await server.nova.put("servers", server.id, body={"server": {"name": name}})
    if "metadata" in change:
        earlier = [old.metadata for old in change.earlier]
        to_set, to_remove = metadata.differences(current["metadata"], props.metadata, earlier)
        for key in to_remove:
            await server.nova.delete("servers", server.id, "metadata", key)
        if to_set:
            await server.nova.post("servers", server.id, "metadata", body={"metadata": to_set})
    if "tags" in change:
        earlier_tags = [tag for old in change.earlier for tag in old.tags or ()]
        await set_tags(server, current, props.tags or (), earlier_tags)
