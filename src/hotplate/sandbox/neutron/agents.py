"""DHCP and L3 agents, and an administrator's scheduling of networks and routers to them."""

from __future__ import annotations

from typing import ClassVar

from hotplate.sandbox import checks
from hotplate.sandbox.neutron.collection import (
    ADMIN_STATE,
    REQUIRED,
    SERVICE,
    Collection,
    Field,
    check_value,
    forbidden,
)
from hotplate.sandbox.neutron.networks import NETWORKS_API
from hotplate.sandbox.neutron.routers import ROUTERS_API
from hotplate.sandbox.neutron.tables import AGENTS
from hotplate.sandbox.store import Doc
from hotplate.sandbox.web import Account, Answer, Call, Fault
from hotplate.sandbox.world import ZONE, World


class Agents(Collection):
    table = AGENTS
    path = "agents"
    missing = ("AgentNotFound", "Agent {} could not be found.")
    admin_only = True
    taggable = False
    fields: ClassVar = {
        "admin_state_up": ADMIN_STATE,
        **dict.fromkeys(
            ("agent_type", "binary", "host"), Field(checks.text(), REQUIRED, put=False)
        ),
    }
    computed = ("alive", "availability_zone")

    def audience(self, call: Call, doc: Doc) -> list[str]:
        return []

    def extras(self, call: Call, doc: Doc) -> Doc:
        return {"alive": True, "availability_zone": ZONE}


_AGENTS_API = Agents()


def add_agents(world: World) -> None:
    for host in ("network1", "network2"):
        for kind in ("DHCP", "L3"):
            agent = {"agent_type": f"{kind} agent", "binary": f"neutron-{kind.lower()}-agent"}
            _AGENTS_API.create(Call(world, Account(admin=True)), agent | {"host": host})


def _serve_scheduling(kind: str, api: Collection) -> None:
    word, title = kind.lower(), api.singular.title()
    hosted_path = f"/v2.0/agents/*/{word}-{api.plural}"

    def allow(call: Call, rule: str) -> None:
        if not call.account.admin:
            raise forbidden(rule)

    @SERVICE.route("GET", f"/v2.0/{api.path}/*/{word}-agents")
    def hosts(call: Call, id_: str) -> Answer:
        allow(call, f"get_{word}-agents")
        agents = call.store.find(AGENTS, "id", *api.require(call, id_).get("_agents", ()))
        return 200, {"agents": [_AGENTS_API.view(call, agent) for agent in agents]}

    @SERVICE.route("GET", hosted_path)
    def hosted(call: Call, agent_id: str) -> Answer:
        allow(call, f"get_{word}-{api.plural}")
        docs = call.store.find(api.table, "_agents", _AGENTS_API.require(call, agent_id)["id"])
        return 200, {api.plural: [api.view(call, doc) for doc in docs]}

    @SERVICE.route("POST", hosted_path)
    def add(call: Call, agent_id: str) -> Answer:
        allow(call, f"create_{word}-{api.singular}")
        if _AGENTS_API.require(call, agent_id)["agent_type"] != f"{kind} agent":
            message = f"Agent {agent_id} is not a valid {kind} Agent or has been disabled."
            raise Fault(404, message, f"Invalid{kind}Agent")
        key = f"{api.singular}_id"
        doc = api.require(call, check_value(key, checks.uuid, call.json().get(key)))
        agents = doc.setdefault("_agents", [])
        # A network takes any number of agents. A router takes one, unless it is highly available.
        clash = agent_id in agents if kind == "DHCP" else set(agents) - {agent_id} and not doc["ha"]
        if clash:
            message = f"The {api.singular} {doc['id']} has been already hosted by the {kind} Agent."
            raise Fault(409, message, f"{title}HostedBy{kind}Agent")
        call.store.put(api.table, doc | {"_agents": sorted({*agents, agent_id})})
        return 201, None

    @SERVICE.route("DELETE", f"{hosted_path}/*")
    def remove(call: Call, agent_id: str, id_: str) -> Answer:
        allow(call, f"delete_{word}-{api.singular}")
        _AGENTS_API.require(call, agent_id)
        doc = api.require(call, id_)
        if agent_id not in doc.get("_agents", ()):
            message = f"The {api.singular} {id_} is not hosted by the {kind} agent {agent_id}."
            raise Fault(409, message, f"{title}NotHostedBy{kind.title()}Agent")
        doc["_agents"].remove(agent_id)
        call.store.put(api.table, doc)
        return 204, None


_serve_scheduling("DHCP", NETWORKS_API)
_serve_scheduling("L3", ROUTERS_API)
