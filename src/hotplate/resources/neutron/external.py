"""The way to the internet, for the types that name no external network."""

from __future__ import annotations

from hotplate.sdk import Cloud, ResourceError


async def external_network(cloud: Cloud, advice: str = "Use Neutron's own types.") -> str:
    """Return the default one, or else the only one. The project's own count last."""
    listed = await cloud.neutron.list("networks", key="networks", query={"router:external": "true"})
    external = [one for one in listed if one.get("router:external")]
    clouds = [one for one in external if one["project_id"] != cloud.project_id]
    found = [one for one in external if one.get("is_default")] or clouds or external
    if len(found) != 1:
        names = ", ".join(sorted(one["name"] or one["id"] for one in found)) or "none"
        raise ResourceError(
            f"It needs one external network, or a default one, but the cloud has: {names}. {advice}"
        )
    return str(found[0]["id"])
