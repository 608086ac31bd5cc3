"""A server's network interfaces: attaching and detaching only what differs.

The ports that Nova makes bear no mark, so the memo lists those that are ours. An interface that
somebody else attached is never touched.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from hotplate.resources.common.servers import CAN_DETACH_PORTS, detach_port, outwait_detachment
from hotplate.resources.neutron import base, obstacles, relations, spellings
from hotplate.resources.nova import networks, seats
from hotplate.resources.nova.attempts import Attempt
from hotplate.resources.nova.server_properties import ServerProperties
from hotplate.resources.nova.server_state import (
    Body,
    ServerHandle,
    require_status,
)
from hotplate.sdk import Claim, Context, Drift, Holder, ResourceError


@dataclass(frozen=True, slots=True)
class Wish:
    """One interface: an existing port, or one that Nova is to make on a network."""

    port: str | None = None
    network: str | None = None
    fixed_ip: str | None = None
    tag: str | None = None

    def __str__(self) -> str:
        return f"port {self.port}" if self.port else f"a port on network {self.network}"

    def is_met_by(self, port: Body) -> bool:
        if self.port:
            return bool(port["id"] == self.port)
        addresses = [ip["ip_address"] for ip in port["fixed_ips"]]
        return port["network_id"] == self.network and self.fixed_ip in (None, *addresses)


async def prepare_boot(context: Context, props: ServerProperties) -> None:
    if not props.networks:
        context.memo["chosen_network"] = networks.only_one(await networks.candidates(context))
    # The template may change before the build ends.
    context.memo["booted_with"] = [asdict(wish) for wish in _wishes(context, props)]


def boot_request(context: Context, props: ServerProperties) -> str | list[dict[str, str]]:
    if props.networks and props.networks[0].allocate_network:
        return props.networks[0].allocate_network
    return [
        _without_unset(port=wish.port, uuid=wish.network, fixed_ip=wish.fixed_ip, tag=wish.tag)
        for wish in _wishes(context, props)
    ]


async def holders(context: Context, props: ServerProperties) -> list[Holder]:
    found = []
    for wish in _wishes(context, props):
        if wish.port:
            found += await obstacles.of_port(context, wish.port, but=context.physical_id)
        found += await obstacles.of_addresses(context, wish.network, [wish.fixed_ip])
    return found


def _wishes(context: Context, props: ServerProperties) -> list[Wish]:
    entries = props.networks or []
    if networks.leaves_choice_to_cloud(entries):
        return [Wish(network=context.memo.get("chosen_network"))]
    return [
        Wish(port=entry.port, tag=entry.tag or None)
        if entry.port
        else Wish(
            network=entry.network,
            fixed_ip=spellings.canonical_ip(entry.fixed_ip) if entry.fixed_ip else None,
            tag=entry.tag or None,
        )
        for entry in entries
        if not entry.allocate_network
    ]


def _without_unset(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}


def _pair_up(
    wishes: Sequence[Wish], ports: Sequence[Body], may_pair: Callable[[Wish, Body], bool]
) -> dict[int, Body]:
    """Give each wish, by its index, a port that meets it. The choosiest wishes go first."""
    paired: dict[int, Body] = {}
    for index, wish in sorted(enumerate(wishes), key=lambda w: not (w[1].port or w[1].fixed_ip)):
        free = (port for port in ports if port not in paired.values())
        if port := next((p for p in free if wish.is_met_by(p) and may_pair(wish, p)), None):
            paired[index] = port
    return paired


class Interfaces:
    def __init__(self, server: ServerHandle, props: ServerProperties) -> None:
        self._server, self._props = server, props
        self._context, self._memo = server.context, server.context.memo
        self._neutron = server.cloud.neutron
        self._attaching = Attempt(server.context, "attaching", self._adopt_attached)

    async def note_booted(self) -> None:
        """Find out which port each interface of the boot request got."""
        if "booted_with" not in self._memo:
            return
        ports = await self._server.ports()
        wishes = [Wish(**wish) for wish in self._memo.pop("booted_with")]
        if ports and wishes == [Wish()]:  # Nova allocated the network.
            self._memo["chosen_network"] = ports[0]["network_id"]
            wishes = [Wish(network=ports[0]["network_id"])]
        paired = _pair_up(wishes, ports, lambda wish, port: True)
        self._store({paired[index]["id"]: wishes[index] for index in sorted(paired)})
        self._note_seats(ports)

    async def adopt(self) -> None:
        """Put the ports that the entries stand for on the books."""
        ports = await self._server.ports()
        entries = self._props.networks or []
        if networks.leaves_choice_to_cloud(entries):
            if not ports:
                return
            self._memo["chosen_network"] = ports[0]["network_id"]
        wishes = _wishes(self._context, self._props)
        paired = _pair_up(wishes, ports, lambda wish, port: True)
        if missing := [wish for index, wish in enumerate(wishes) if index not in paired]:
            raise ResourceError(
                f"Server {self._server.id} lacks {missing[0]}, which its networks ask for."
            )
        self._store({paired[index]["id"]: wishes[index] for index in sorted(paired)})
        self._note_seats(ports)

    async def in_order(self) -> list[Body]:
        """Return all its ports: ours as they were attached, and then any others."""
        order = {port_id: index for index, port_id in enumerate(self._ours())}
        ports = await self._server.ports()
        return sorted(ports, key=lambda port: order.get(port["id"], len(order)))

    async def check_change(self) -> None:
        """Refuse, or decide, what can be before anything is written."""
        entries = self._props.networks or []
        if networks.leaves_choice_to_cloud(entries):
            self._memo["chosen_network"] = await self._network_to_join(may_allocate=bool(entries))
        else:
            self._memo.pop("chosen_network", None)

    async def update(self) -> None:
        await self._attaching.settle()
        wishes, ours = _wishes(self._context, self._props), self._ours()
        ports = await self._steady_ports(wishes)
        paired = self._pair_with_ours(wishes, ports)
        for port in ports:
            if port not in paired.values():
                await self._detach(port)
        kept = {port["id"]: wishes[index] for index, port in paired.items()}
        self._store({port_id: kept[port_id] for port_id in ours if port_id in kept})
        for index, wish in enumerate(wishes):
            if index not in paired:
                await self._attach(wish)
        self._memo.pop("detaching", None)
        self._note_seats(await self._server.ports())

    async def _steady_ports(self, wishes: Sequence[Wish]) -> list[Body]:
        """Return ours. Nova shows no sign of a detachment, so one to keep may be about to go."""
        begun = self._memo.get("detaching", {})
        while True:
            ports = [port for port in await self.in_order() if port["id"] in self._ours()]
            kept = (port["id"] for port in self._pair_with_ours(wishes, ports).values())
            if not (port_id := next(filter(begun.__contains__, kept), None)):
                return ports
            await outwait_detachment(self._context, self._server.id, port_id, begun[port_id])
            del begun[port_id]

    async def drift(self) -> list[Drift]:
        drifts, wishes, ours = [], _wishes(self._context, self._props), self._ours()
        ports = [port for port in await self.in_order() if port["id"] in ours]
        paired = self._pair_with_ours(wishes, ports)
        # A wish for nothing is of a server that was adopted without a port.
        if any(index not in paired for index, wish in enumerate(wishes) if wish != Wish()):
            entries = self._props.networks or []
            found = [entry.plain() for index, entry in enumerate(entries) if index in paired]
            drifts.append(Drift("networks", found))
        if regrouped := await self._regrouped(ports):
            drifts.append(Drift("security_groups", regrouped[0]["security_groups"]))
        return drifts

    async def regroup(self) -> None:
        groups = list(dict.fromkeys(self._props.security_groups))
        for port in await self._regrouped(await self._server.ports()):
            secured = port.get("port_security_enabled", True)
            switch = {} if secured else {"port_security_enabled": True}
            await base.write(
                self._neutron, "ports", port["id"], {"security_groups": groups} | switch
            )

    async def _regrouped(self, ports: Sequence[Body]) -> list[Body]:
        """Return the ports that Nova made for it, and that have other groups than it names."""
        groups, ours, found = set(self._props.security_groups), self._ours(), []
        for port in ports:
            is_novas = port["id"] in ours and not ours[port["id"]].port
            if groups and is_novas and set(port.get("security_groups", groups)) != groups:
                network = await base.read(self._neutron, "networks", port["network_id"]) or {}
                if any(one.get("port_security_enabled", True) for one in (port, network)):
                    found.append(port)
        return found

    def _pair_with_ours(self, wishes: Sequence[Wish], ports: Sequence[Body]) -> dict[int, Body]:
        ours = self._ours()

        def may_pair(wish: Wish, port: Body) -> bool:
            was = ours[port["id"]]
            # Nova's port has no address if the network lost its last subnet during the boot.
            return was.tag == wish.tag and bool(wish.port or (not was.port and port["fixed_ips"]))

        # A wish for any address takes a port that had one of its own only as a last resort.
        ranked = sorted(ports, key=lambda port: ours[port["id"]].fixed_ip is not None)
        return _pair_up(wishes, ranked, may_pair)

    async def release(self, claim: Claim) -> None:
        await self.note_booted()
        await self._attaching.settle()
        for port in await self._server.ports():
            if self._holds(port, claim):
                await self._detach(port)

    def _holds(self, port: Body, claim: Claim) -> bool:
        if claim.kind == "neutron.port":
            return bool(port["id"] == claim.key)
        if claim.kind == "neutron.address":
            addresses = (ip["ip_address"] for ip in port["fixed_ips"])
            return any(relations.address(port["network_id"], ip) == claim for ip in addresses)
        # A port that is a resource of its own gives up its network or subnet by itself.
        wish = self._ours().get(port["id"])
        places = [port["network_id"], *(ip["subnet_id"] for ip in port["fixed_ips"])]
        return wish is not None and not wish.port and claim.key in places

    async def _network_to_join(self, *, may_allocate: bool) -> str:
        candidates = await networks.candidates(self._context)
        if any(network["id"] == self._memo.get("chosen_network") for network in candidates):
            return str(self._memo["chosen_network"])
        if may_allocate and not candidates:
            project_id = self._server.cloud.project_id
            topology = await self._neutron.get("auto-allocated-topology", project_id)
            return str(topology["auto_allocated_topology"]["id"])
        return networks.only_one(candidates)

    async def _attach(self, wish: Wish) -> None:
        before = [port["id"] for port in await self._server.ports() if port["id"] != wish.port]
        fixed_ips = [{"ip_address": wish.fixed_ip}] if wish.fixed_ip else None
        fields = _without_unset(
            port_id=wish.port, net_id=wish.network, fixed_ips=fixed_ips, tag=wish.tag
        )
        await self._attaching.make(
            f"the attachment of {wish}",
            {"wish": asdict(wish), "before": before},
            lambda: self._server.nova.post(
                "servers", self._server.id, "os-interface", body={"interfaceAttachment": fields}
            ),
        )
        if self._attaching.record and not await self._adopt_attached():
            raise ResourceError(f"Nova accepted {wish}, but the server does not have it.")

    async def _adopt_attached(self) -> bool:
        """If the attachment that was begun last has landed, finish it and put it on the books."""
        attaching = self._attaching.record
        if not attaching:
            return False
        wish = Wish(**attaching["wish"])
        new = (port for port in await self._server.ports() if port["id"] not in attaching["before"])
        port = next(filter(wish.is_met_by, new), None)
        if port is None:
            return False
        groups = list(dict.fromkeys(self._props.security_groups))
        # Only at boot does Nova give its ports the server's groups.
        if groups and not wish.port and port.get("port_security_enabled", True):
            await self._neutron.put("ports", port["id"], body={"port": {"security_groups": groups}})
        self._store(self._ours() | {port["id"]: wish})
        await self._attaching.close()
        return True

    async def _detach(self, port: Body) -> None:
        if current := await self._server.settled():
            require_status(current, CAN_DETACH_PORTS, f"detach port {port['id']}")
            addresses = ", ".join(ip["ip_address"] for ip in port["fixed_ips"]) or "no address"
            self._context.note(f"Detaching port {port['id']} ({addresses}).")
            begun = self._memo.setdefault("detaching", {})
            begun[port["id"]] = self._context.now()
            await self._context.save()
            await detach_port(self._context, self._server.id, port["id"])
            del begun[port["id"]]

    def _note_seats(self, ports: Sequence[Body]) -> None:
        by_id = {port["id"]: port for port in ports}
        helpers = {port_id: key for key, port_id in self._context.helpers().items()}
        made_for_it = [
            seats.Seat(
                network=by_id[port_id]["network_id"],
                subnets={ip["ip_address"]: ip["subnet_id"] for ip in by_id[port_id]["fixed_ips"]},
                tag=wish.tag,
                helper=helpers.get(port_id),
                is_pinned=wish.fixed_ip is not None,
            )
            for port_id, wish in self._ours().items()
            if port_id in by_id and (not wish.port or port_id in helpers)
        ]
        self._memo[seats.KEY] = seats.written(made_for_it)

    def _ours(self) -> dict[str, Wish]:
        return {port_id: Wish(**wish) for port_id, wish in self._memo.get("interfaces", ())}

    def _store(self, ours: dict[str, Wish]) -> None:
        self._memo["interfaces"] = [[port_id, asdict(wish)] for port_id, wish in ours.items()]
