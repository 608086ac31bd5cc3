"""Security groups, and rules that are resources of their own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from hotplate.resources.common import adoption
from hotplate.resources.neutron import base, obstacles, rules
from hotplate.resources.neutron.base import Fields, NeutronObject
from hotplate.resources.neutron.rules import RuleFields
from hotplate.sdk import (
    Change,
    Claim,
    CloudError,
    Drift,
    Holder,
    Invalid,
    OneOf,
    Properties,
    ResourceError,
    prop,
)

_RULES = "security-group-rules"
_USUAL_EGRESS = [{"direction": "egress", "ethertype": version} for version in ("IPv4", "IPv6")]


class InlineRule(RuleFields):
    remote_mode: str = prop(
        "Which of remote_ip_prefix and remote_group_id names the other end. The other is ignored.",
        OneOf(["remote_ip_prefix", "remote_group_id"]),
        default="remote_ip_prefix",
    )
    remote_group_id: str | None = prop(
        "The group whose ports are the other end. The default is this group.",
        names="neutron.security_group",
    )

    def request_in(self, group: str) -> Fields:
        fields = self.request()
        if self.remote_mode == "remote_group_id":
            fields.pop("remote_ip_prefix", None)
            fields["remote_group_id"] = self.remote_group_id or group
        return fields


class SecurityGroupProperties(Properties):
    name: str | None = base.name_prop()
    description: str | None = prop("What the group is for.", update=True)
    stateful: bool | None = prop(
        "Whether replies to allowed traffic pass without a rule of their own.", update=True
    )
    rules: list[InlineRule] = prop(
        "The traffic to allow. If any rule is for egress, the cloud's default egress rules are "
        "removed.",
        default=[],
        update=True,
    )

    def limits_egress(self) -> bool:
        return any(rule.direction == "egress" for rule in self.rules)

    def check(self) -> Iterator[Invalid]:
        if self.name == "default":
            yield Invalid("Neutron keeps this name for the project's own group.", ("name",))


class SecurityGroup(NeutronObject[SecurityGroupProperties]):
    """A set of rules that say which traffic may reach and leave the ports in the group."""

    # The memo has "default_egress", the rules that Neutron gave the new group, and "own", the
    # identities of the rules that this resource may remove. Any other rule is somebody else's.
    # "inherited" has the ids of those that it had from the start, which are no drift.

    name = "OS::Neutron::SecurityGroup"
    extension = "security-group"
    kind = "neutron.security_group"
    properties = SecurityGroupProperties
    collection = "security-groups"
    not_fields = frozenset({"rules"})

    @classmethod
    def claims_within(cls, props: SecurityGroupProperties, physical_id: str) -> Iterable[Claim]:
        for rule in props.rules:
            yield rules.claim(physical_id, rule.request_in(physical_id))

    @classmethod
    def detaches(cls, props: SecurityGroupProperties, claim: Claim) -> str | None:
        return "rules" if claim.kind == rules.CLAIM else None

    async def finish(self) -> None:
        group, memo = await self.current(), self.context.memo
        if "own" not in memo:
            egress = [r for r in group["security_group_rules"] if r["direction"] == "egress"]
            memo["default_egress"] = [_as_request(rule) for rule in egress]
            memo["own"] = sorted(rules.identity(rule) for rule in egress)
            memo["inherited"] = [r["id"] for r in group["security_group_rules"] if r not in egress]
            await self.context.save()
        await self._set_rules(group, restore_egress=False)
        await super().finish()

    async def update(self, change: Change[SecurityGroupProperties]) -> None:
        await super().update(change)
        if "rules" in change:
            # Only the rules that drift found to have been added have an id.
            earlier = [rule for props in change.earlier for rule in props.plain()["rules"]]
            added = {rule["id"] for rule in earlier if "id" in rule}
            restore = any(r.get("direction") == "egress" for r in earlier if "id" not in r)
            await self._set_rules(await self.current(), restore_egress=restore)
            if added:
                await self._remove_added(added)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        held = {rules.identity(rule): rule for rule in body["security_group_rules"]}
        wanted, memo = self._wanted_rules(held, restore_egress=False), self.context.memo
        found = []
        for rule in self.props.rules:
            identity = rules.identity(rule.request_in(self.id))
            if identity not in held:
                continue
            text = _described(held[identity])
            is_reworded = identity in memo.get("own", ()) and text != _described(wanted[identity])
            found.append(rule.plain() | ({"description": text} if is_reworded else {}))
        added = [
            _as_added(rule)
            for rule in body["security_group_rules"]
            if rules.identity(rule) not in wanted and rule["id"] not in memo.get("inherited", ())
        ]
        drifts = await super().drift(body)
        if added or found != [rule.plain() for rule in self.props.rules]:
            drifts.append(Drift("rules", found, added=added))
        return drifts

    async def holders(self, *, deleting: bool) -> list[Holder]:
        if not (deleting and self.context.physical_id):
            return []
        listed = await self.neutron.list("ports", key="ports", query={"security_groups": self.id})
        members = [port for port in listed if self.id in port.get("security_groups", ())]
        return await obstacles.users(self.context, members, "a place in the group")

    async def release(self, claim: Claim) -> None:
        group = await base.read(self.neutron, self.collection, self.id)
        identity = rules.claimed_identity(claim)
        own = self.context.memo.get("own", [])
        if group and identity in own:
            for rule in group["security_group_rules"]:
                if rules.identity(rule) == identity:
                    await self.neutron.delete(_RULES, rule["id"])
            own.remove(identity)

    async def take_on(self, body: Fields) -> None:
        if body["name"] == "default":
            raise ResourceError("The project's default group cannot be deleted, nor so adopted.")
        memo = self.context.memo
        memo["default_egress"] = _USUAL_EGRESS
        held = {rules.identity(rule): rule for rule in body["security_group_rules"]}
        memo["own"] = sorted(held.keys() & self._wanted_rules(held, restore_egress=False).keys())
        memo["inherited"] = [rule["id"] for key, rule in held.items() if key not in memo["own"]]

    async def _remove_added(self, ids: set[str]) -> None:
        """The template may have come to want one of them."""
        wanted = self._wanted_rules({}, restore_egress=True)
        for rule in (await self.current())["security_group_rules"]:
            if rule["id"] in ids and (identity := rules.identity(rule)) not in wanted:
                self.context.note(f"Removing rule {rule['id']} ({identity}), which was added.")
                await self.neutron.delete(_RULES, rule["id"])

    async def _set_rules(self, group: Fields, *, restore_egress: bool) -> None:
        memo = self.context.memo
        held = {rules.identity(rule): rule for rule in group["security_group_rules"]}
        wanted = self._wanted_rules(held, restore_egress=restore_egress)
        self._warn_of_ignored_groups()
        own = {
            identity: rule
            for identity, rule in held.items()
            if identity in memo.get("own", ()) and not self.context.stack_needs(rule["id"])
        }
        missing = [identity for identity in wanted if identity not in held]
        # A description cannot be changed, so its rule is made anew.
        reworded = [i for i in own if i in wanted and _described(own[i]) != _described(wanted[i])]
        if memo.get("own") != (intended := sorted([*own, *missing])):
            memo["own"] = intended
            await self.context.save()
        # New rules come before old ones go, so that traffic that both allow is never cut off.
        await self._add([wanted[identity] for identity in missing])
        for identity in reworded:
            await self.neutron.delete(_RULES, own[identity]["id"])
            await self._add([wanted[identity]])
        for identity, rule in own.items():
            if identity not in wanted:
                await self.neutron.delete(_RULES, rule["id"])
        memo["own"] = [identity for identity in intended if identity in wanted]

    def _warn_of_ignored_groups(self) -> None:
        for index, rule in enumerate(self.props.rules):
            if rule.remote_group_id and rule.remote_mode != "remote_group_id":
                self.context.note(
                    f"rules[{index}] is not limited to its remote_group_id, because it lacks "
                    "`remote_mode: remote_group_id`."
                )

    def _wanted_rules(self, held: dict[str, Fields], *, restore_egress: bool) -> dict[str, Fields]:
        wanted: dict[str, Fields] = {}
        for rule in self.props.rules:
            request = rule.request_in(self.id)
            wanted.setdefault(rules.identity(request), request)
        if not self.props.limits_egress():
            for default in self.context.memo.get("default_egress", ()):
                # One that somebody removed on purpose stays away.
                if restore_egress or rules.identity(default) in held:
                    wanted[rules.identity(default)] = default
        return wanted

    async def _add(self, requests: list[Fields]) -> None:
        if requests:
            body = [request | {"security_group_id": self.id} for request in requests]
            await self.neutron.post(_RULES, body={"security_group_rules": body})


def _described(rule: Fields) -> str:
    return rule.get("description") or ""


def _as_request(rule: Fields) -> Fields:
    names = [*RuleFields.schemas(), "remote_group_id", "remote_address_group_id"]
    return {name: rule[name] for name in names if rule.get(name) is not None}


def _as_added(rule: Fields) -> Fields:
    fields = {name: value for name, value in _as_request(rule).items() if value != ""}
    mode = {"remote_mode": "remote_group_id"} if "remote_group_id" in fields else {}
    return {"id": rule["id"]} | fields | mode


class SecurityGroupRuleProperties(RuleFields):
    security_group: str = prop("The group to add the rule to.", names="neutron.security_group")
    protocol: str = prop("The protocol.", rules.PROTOCOLS, default="tcp")
    remote_group: str | None = prop(
        "The group whose ports are the other end.", names="neutron.security_group"
    )

    def check(self) -> Iterator[Invalid]:
        yield from super().check()
        yield from base.exclusive(self, "remote_ip_prefix", "remote_group")

    def request(self) -> Fields:
        remote = {"remote_group_id": self.remote_group} if self.remote_group else {}
        return super().request() | remote | {"security_group_id": self.security_group}


class SecurityGroupRule(NeutronObject[SecurityGroupRuleProperties]):
    """One rule of a security group. With these, two groups can name each other."""

    name = "OS::Neutron::SecurityGroupRule"
    extension = "security-group"
    kind = "neutron.security_group_rule"
    properties = SecurityGroupRuleProperties
    collection = _RULES
    marked = False  # A rule's description cannot be changed, so a marker would stay for good.

    @classmethod
    def claims(cls, props: SecurityGroupRuleProperties) -> Iterable[Claim]:
        return [rules.claim(props.security_group, props.request())]

    async def prepare(self) -> None:
        self.context.memo["existed"] = await self._alike()

    async def create(self) -> str:
        try:
            return await self.post(self.props.request())
        except CloudError as error:
            if error.kind == "SecurityGroupRuleExists":  # A conflict that waiting does not end.
                raise ResourceError(str(error)) from error
            raise

    async def find(self) -> str | None:
        existed = self.context.memo.get("existed", ())
        new = [
            r for r in await self._alike() if r not in existed and not self.context.is_recorded(r)
        ]
        return new[0] if len(new) == 1 else None

    async def finish(self) -> None:
        """The request carried everything."""

    async def take_on(self, body: Fields) -> None:
        wanted = self.props.request()
        adoption.require_same(
            self.id, "group", body["security_group_id"], self.props.security_group
        )
        adoption.require_same(self.id, "traffic", rules.identity(body), rules.identity(wanted))

    async def holders(self, *, deleting: bool) -> list[Holder]:
        group = self.props.security_group
        if deleting or not group:
            return []
        wanted = rules.identity(self.props.request())
        return [
            Holder("rule", rule["id"], f"the same traffic in group {group}", _described(rule))
            for rule in await base.matching(self.neutron, _RULES, security_group_id=group)
            if rules.identity(rule) == wanted and rule["id"] != self.context.physical_id
        ]

    async def _alike(self) -> list[Any]:
        wanted = self.props.request()
        held = await base.matching(
            self.neutron, _RULES, security_group_id=self.props.security_group
        )
        return [
            rule["id"]
            for rule in held
            if rules.identity(rule) == rules.identity(wanted)
            and _described(rule) == _described(wanted)
        ]
