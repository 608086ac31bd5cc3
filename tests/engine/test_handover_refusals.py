"""Handovers that must not begin, because something would be lost that is to stay."""

from typing import ClassVar

import pytest

from hotplate.sdk import Claim, LocalType, Properties, prop
from tests.cloud.handover_helpers import Machine
from tests.cloud.neutron_helpers import neutron, routed
from tests.cloud.nova_helpers import network, on_root, server, volume
from tests.engine.test_nesting import TEXT, made
from tests.groups.test_scaling import scaling
from tests.support.groups import group, policy, scaling_group
from tests.support.project import IMAGE
from tests.support.templates import attr, files, nested, net, param, probe, ref, resource, stack


def subnet(network, cidr="10.1.0.0/24", **more):
    return resource("Neutron::Subnet", network=network, cidr=cidr, **more)


class TestRetained:
    def test_a_holder_that_is_renamed(self, project):
        project.up(stack(n=net(), old=subnet(ref("n"), policy="Retain")))
        said = project.refusal(stack(n=net(name="changed"), new=subnet(ref("n"))))
        assert "new: old would have to be deleted, but is retained: new needs its cidr" in said

    def test_a_holder_that_is_let_go_by_its_id(self, project):
        held = project.up(stack(n=net(), old=subnet(ref("n")))).ids["old"]
        external = {"type": "OS::Neutron::Subnet", "external_id": held}
        said = project.refusal(stack(n=net(name="changed"), old=external, new=subnet(ref("n"))))
        assert "old would have to be deleted, but is retained" in said

    def test_a_user_that_would_have_to_go_with_the_holder(self, project):
        project.up(stack(**routed()))
        changed = routed("10.80.0.0/23")
        changed["interface"]["deletion_policy"] = "Retain"
        said = project.refusal(stack(**changed))
        assert "interface would have to be deleted, but is retained" in said

    def test_a_server_whose_root_volume_is_wanted_keeps_its_port_too(self, project):
        def template(**more):
            vm = on_root(False, networks=[{"port": ref("port")}], **more)
            port = neutron("Port", network=ref("net"))
            return stack(**network(), port=port, root=volume(image=IMAGE), vm=vm)

        project.up(template())
        said = project.refusal(template(user_data="new", policy="Retain"))
        assert "vm would have to be deleted, but is retained: its replacement needs" in said

    def test_a_server_that_only_may_be_replaced_does_not_hold_an_update_up(self, project):
        def template(pause, rule):
            vm = on_root(False, user_data=attr("text", "output"), policy=rule)
            text = probe(value="same", wait_secs=pause)
            return stack(text=text, root=volume(image=IMAGE), vm=vm)

        vm = project.up(template(0, "Retain")).ids["vm"]
        assert project.up(template(1, "Retain")).ids["vm"] == vm
        project.up(template(1, "Delete"))


class TestACloudThatCannotSpareAVolume:
    @pytest.fixture
    def root(self, project):
        ids = project.up(stack(root=volume(image=IMAGE), vm=on_root(True))).ids
        project.sandbox.configure(compute_version="2.84")
        return ids["root"]

    @pytest.mark.parametrize(
        "servers",
        [{}, {"vm": on_root(False)}, {"renamed": on_root(False)}, {"vm": server()}],
        ids=["removed", "replaced", "renamed", "replaced by one on an image"],
    )
    def test_the_server_is_not_deleted(self, project, root, servers):
        said = project.refusal(stack(other=net(), root=volume(image=IMAGE), **servers))
        assert f"vm cannot be deleted safely. Nova would delete volume {root}" in said
        assert "2.85" in said

    def test_a_server_goes_with_a_volume_that_is_not_wanted_either(self, project, root):
        project.up(stack())
        assert project.leftovers() == set()

    def test_an_update_that_deletes_nothing_asks_nova_nothing(self, project, root):
        result = project.up(stack(other=net(), root=volume(image=IMAGE), vm=on_root(True)))
        assert not [call for call in result.calls if "/servers" in call.path]

    def test_a_volume_without_the_flag_is_handed_over_but_never_gains_it(self, project):
        project.sandbox.configure(compute_version="2.84")
        machine = Machine(project, flag=False)
        machine.apply()
        state = machine.look()
        machine.apply(user_data="new")
        machine.assert_replaced_since(state)

        parts = Machine(project, flag=True).resources(ref("net"), "10.80.0.10")
        assert "needs version 2.85" in project.refusal(stack(**routed(), **parts))


class SeatProperties(Properties):
    seat: str = prop("The seat.", update=True)


class Sitter(LocalType[SeatProperties]):
    """Changes its claim in place, and cannot be without one."""

    name: ClassVar[str] = "OS::Test::Sitter"
    properties = SeatProperties

    @classmethod
    def claims(cls, props):
        return [Claim("seat", props.seat)]


def sitter(seat, **more):
    return resource("Test::Sitter", seat=seat, **more)


class TestCycles:
    @pytest.fixture(autouse=True)
    def seated(self, project):
        project.extra_types.append(Sitter)
        project.up(stack(a=sitter("1"), b=sitter("2")))

    def test_a_chain_is_no_cycle(self, project):
        result = project.up(stack(a=sitter("2"), b=sitter("3")))
        updated = [one.path for one in result.events if one.path and one.status == "COMPLETE"]
        assert updated == ["b", "a"]

    def test_holders_that_stay_cannot_swap(self, project):
        said = project.refusal(stack(n=net(), a=sitter("2"), b=sitter("1")))
        assert "a: It needs the seat 2 of b, which in turn waits for it." in said

    def test_a_holder_that_stays_cannot_wait_for_its_taker(self, project):
        said = project.refusal(stack(n=net(), a=sitter("2"), b=sitter("3", after=["a"])))
        assert "a: It needs the seat 2 of b, which in turn waits for it." in said


def test_a_rule_that_its_group_still_wants_is_not_taken(project):
    rules = neutron("SecurityGroup", rules=[{"protocol": "icmp"}])
    project.up(stack(group=rules))
    rule = neutron("SecurityGroupRule", security_group=ref("group"), protocol="icmp")
    assert "but so does group" in project.refusal(stack(group=rules, rule=rule))


def test_two_servers_do_not_boot_from_one_volume(project):
    root = volume(image=IMAGE)
    project.up(stack(root=root, vm=on_root()))
    assert "but so does" in project.refusal(stack(root=root, vm=on_root(), twin=on_root()))


class TestANestedStackThatWaitsForTheTaker:
    def template(self, taker):
        own = taker and subnet(ref("n"))
        return stack(n=net(), own=own, a=nested("child.yaml", text=ref("n"), after=["own"] * taker))

    @pytest.fixture
    def held(self, project):
        child = stack(parameters=TEXT, subnet=subnet(param("text")))
        project.up(self.template(False), files=files(child=child))
        yield (held := made(project)["a/subnet"])
        assert project.get("neutron", "subnets", held)

    @pytest.mark.parametrize(
        "restricted",
        [
            {"a": {"restricted_actions": "update"}},
            {"a": {"subnet": {"restricted_actions": "replace"}}},
        ],
    )
    def test_keeps_its_restrictions(self, project, held, restricted):
        child = stack(parameters=TEXT, subnet=subnet(param("text"), "10.2.0.0/24"))
        result = project.up(
            self.template(True),
            files=files(child=child),
            environment={"resource_registry": {"resources": restricted}},
            fails=True,
        )
        assert "is restricted" in result.reason

    def test_keeps_what_it_may_still_want(self, project, held):
        cidr = probe(value="10.1.0.0/24")
        wish = subnet(param("text"), attr("cidr", "output"))
        child = stack(parameters=TEXT, cidr=cidr, subnet=wish)
        result = project.up(self.template(True), files=files(child=child), fails=True)
        assert result.reason.endswith("Make the change in two steps.")


def test_a_group_that_waits_for_the_taker_remembers_which_member_it_removed(project):
    def template(count, removed, own=None):
        member = subnet(ref("n"), "10.1.%index%.0/24")
        policies = [{"resource_list": removed}]
        members = group(count, member, removal_policies=policies, after=["own"] if own else [])
        return stack(n=net(), own=own, g=members)

    project.up(template(2, []))
    before = made(project)
    project.up(template(1, [before["g/0"]], subnet(ref("n"))))
    after = made(project)
    assert (after.keys(), after["g/1"]) == ({"n", "own", "g", "g/1"}, before["g/1"])


def test_a_server_is_not_deleted_for_a_successor_whose_user_data_is_too_long(project):
    root = volume(image=IMAGE)
    project.up(stack(root=root, vm=on_root()))
    assert "too long" in project.refusal(stack(root=root, vm=on_root(user_data="x" * 60_000)))


def test_a_member_that_scaling_adds_takes_nothing_from_the_others(project):
    members = scaling_group(server(networks=[{"port": ref("port")}]))
    port = neutron("Port", network=ref("net"))
    project.up(stack(**network(), port=port, g=members, more=policy(1)))
    already = len(project.calls)
    project.run(scaling(project, "more"))
    events = project.with_root(lambda stacks, root: stacks.events(root.id))
    assert any("but so does" in event.reason for event in events)
    assert not [call for call in project.calls[already:] if call.is_write]
