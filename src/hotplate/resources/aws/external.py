"""The way to the internet, which CloudFormation's types take for granted."""

from __future__ import annotations

from hotplate.sdk import ResourceError, Service


async def external_network(neutron: Service) -> str:
    """Return the cloud's only external network, or else its default one."""
    listed = await neutron.list("networks", key="networks", query={"router:external": "true"})
    external = [network for network in listed if network.get("router:external")]
    found = [network for network in external if network.get("is_default")] or external
    if len(found) != 1:
        raise ResourceError(
            f"It needs one external network, or a default one, but the cloud has {len(found)}. "
            "Neutron's own types let a template choose."
        )
    return str(found[0]["id"])
