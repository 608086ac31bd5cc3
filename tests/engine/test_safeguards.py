"""Nothing is destroyed that the user was not asked about, chose to keep, or does not own."""

import asyncio

import pytest

from tests.cloud.nova_helpers import server, volume
from tests.support.process import Crashed
from tests.support.project import IMAGE, sources_of
from tests.support.templates import attr, net, probe, ref, resource, stack, value


def subnet(cidr, **more):
    return resource("Neutron::Subnet", **{"network": ref("n"), "cidr": cidr, **more})


def remove_later(project, service, *path):
    def remove():
        project.call(service, "DELETE", *path)
        project.wait_until(lambda: project.get(service, *path) is None)

    project.afterwards(remove)


def destroyed(result):
    return [step.path for step in result.steps if step.destroys]


class TestApproval:
    def template(self, cidr):
        """The port's address, and so the server, must change."""
        return stack(
            n=net(),
            s=subnet(cidr),
            port=resource("Neutron::Port", network=ref("n")),
            vm=server(
                networks=[{"port": ref("port")}],
                user_data=attr("port", "fixed_ips", 0, "ip_address"),
            ),
        )

    def test_the_plan_names_what_follows_from_an_address_that_the_template_never_gave(
        self, project
    ):
        before = project.up(self.template("10.9.0.0/24"))
        after = project.up(self.template("10.9.1.0/24"))
        assert destroyed(after) == ["s", "vm"]
        assert after.steps[-1].cause.startswith(
            "user_data may change, from port, which may be updated because it must let go of s, "
            "which is replaced because cidr changed"
        )
        assert after.ids["vm"] != before.ids["vm"]

    def test_a_rebuild_is_asked_about_and_a_rename_is_not(self, project):
        def template(**properties):
            return stack(vm=server(user_data_update_policy="REBUILD", **properties))

        project.up(template(user_data="a"))
        assert destroyed(project.up(template(user_data="a", name="renamed"))) == []
        assert destroyed(project.up(template(user_data="b", name="renamed"))) == ["vm"]

    def test_an_unchanged_template_that_names_its_own_objects_asks_nothing(self, project):
        template = stack(s=subnet("10.9.0.0/24", network="blue", name="s"), n=net(name="blue"))
        project.up(template)
        assert project.up(template).steps == []


def test_up_after_an_interrupted_down_saves_a_volume_that_is_intact(project):
    before = project.up(stack(v=volume()))
    project.faults.crash_before("DELETE .*/volumes/")
    with pytest.raises(Crashed):
        project.down()
    assert project.up(stack(v=volume())).ids == before.ids


def test_up_after_an_interrupted_down_waits_for_a_delete_that_lands_late(project):
    before = project.up(stack(v=volume()))
    project.faults.land_late("DELETE .*/volumes/", 20)
    project.faults.crash_before("DELETE .*/volumes/|GET .*/volumes/", skip=2)
    with pytest.raises(Crashed):
        project.down()
    after = project.up(stack(v=volume()))
    assert not project.faults.in_flight
    assert project.leftovers() == {("volumes", after.ids["v"])} != {("volumes", before.ids["v"])}


def test_an_object_deleted_by_somebody_else_is_made_again_once_that_is_noticed(project):
    before = project.up(stack(n=net()))
    project.call("neutron", "DELETE", "networks", before.ids["n"])
    after = project.up(stack(n=net(), v=value(attr("n", "mtu"))))
    assert (after.steps[0].cause, destroyed(after)) == ("it no longer exists", [])
    assert project.leftovers() == {("networks", after.ids["n"])}


def test_a_create_cut_short_after_a_long_call_still_gets_its_settle_time(project):
    async def hang(wire, request):
        project.faults.in_flight.append((project.clock() + 55, request))
        await asyncio.sleep(1000)

    async def down(process):
        await asyncio.sleep(35)
        await project.down_in(process)

    project.faults.add("POST .*/networks ", hang)
    sources = sources_of(stack(n=net()))
    project.run_together(lambda process: project.up_in(process, sources, fails=True), down)
    assert not project.faults.in_flight
    assert not project.leftovers()


def test_an_attempt_with_no_marker_that_was_given_up_never_claims_a_later_namesake(project):
    template = stack(g=resource("Nova::ServerGroup", name="web"))
    project.faults.answer("POST .*/os-server-groups", 500, times=5)
    project.up(template, fails=True)
    theirs = project.up(template, name="other").ids["g"]
    project.down()
    assert project.get("nova", "os-server-groups", theirs)


class TestRetaining:
    def test_a_replaced_object_goes_by_the_stronger_policy(self, project):
        old = project.up(stack(v=volume(policy="Retain"))).ids["v"]
        remove_later(project, "cinder", "volumes", old)
        project.up(stack(v=volume(policy="Snapshot", image=IMAGE)))
        project.up(stack(v=volume(image=IMAGE)))
        assert project.get("cinder", "volumes", old)

    def test_an_object_let_go_under_another_name_survives_a_failure_and_a_delete(self, project):
        old = project.up(stack(v=volume())).ids["v"]
        remove_later(project, "cinder", "volumes", old)
        project.up(stack(kept={**volume(), "external_id": old}, a=probe(fail=True)), fails=True)
        project.down()
        assert project.get("cinder", "volumes", old)

    def test_letting_go_changes_nothing_that_uses_the_object(self, project):
        user = resource("Neutron::Port", network=ref("n"))
        network = project.up(stack(n=net(), user=user)).ids["n"]
        remove_later(project, "neutron", "networks", network)
        result = project.up(stack(n={**net(), "external_id": network}, user=user))
        assert (destroyed(result), result.writes) == ([], [])

    def test_a_retained_server_keeps_its_own_port(self, project):
        networks = [{"subnet": "private-subnet"}]
        vm = project.up(stack(vm=server(networks=networks))).ids["vm"]
        (port,) = project.get("neutron", "ports", query={"device_id": vm})["ports"]
        remove_later(project, "neutron", "ports", port["id"])
        remove_later(project, "nova", "servers", vm)
        retained = server(networks=networks, policy="Retain", after=["a"])
        project.up(stack(a=probe(fail=True), vm=retained), fails=True)
        project.down()
        assert project.get("neutron", "ports", port["id"])["port"]["device_id"] == vm

    def test_a_retained_part_of_something_that_goes_gets_a_warning(self, project):
        properties = {"security_group": {"get_resource": "group"}}
        rule = {"type": "OS::Neutron::SecurityGroupRule", "properties": properties}
        group = {"type": "OS::Neutron::SecurityGroup"}
        project.plan(stack(group=group, rule={**rule, "deletion_policy": "Retain"}))
        assert any("'rule' is retained, but 'group'" in note for note in project.notes)

    def test_a_replacement_that_a_retained_object_is_in_the_way_of_is_refused_first(self, project):
        project.up(stack(n=net(), s=subnet("10.9.0.0/24", policy="Retain")))
        assert any("'s' is retained, but 'n'" in note for note in project.notes)
        changed = stack(n=net(name="renamed"), s=subnet("10.9.0.0/23", policy="Retain"))
        assert "s would have to be deleted, but is retained" in project.refusal(changed)


def test_an_external_id_does_not_delete_what_the_stack_made(project):
    project.up(stack(a=net()))
    theirs = project.up(stack(n=net()), name="other").ids["n"]
    failed = project.up(stack(a={"type": "OS::Neutron::Net", "external_id": theirs}), fails=True)
    assert "Remove the resource first" in failed.reason
    assert failed.writes == []
