"""What must hold across the borders of nested stacks: policies, handovers, rollbacks."""

import pytest

from tests.cloud.nova_helpers import server, volume
from tests.engine.test_nesting import TEXT, made
from tests.support.groups import group, scaling_group
from tests.support.templates import attr, files, nested, net, param, probe, ref, resource, stack


def subnet(network, cidr="10.1.0.0/24", **more):
    return resource("Neutron::Subnet", network=network, cidr=cidr, **more)


HOLDER = stack(parameters=TEXT, subnet=subnet(param("text")))


def test_a_retained_child_that_is_replaced_loses_nothing_to_its_successor(project):
    template = stack(network=net(), a=nested("holder.yaml", text=ref("network"), policy="Retain"))
    project.up(template, files=files(holder=HOLDER))
    project.mark("a")
    assert "is retained" in project.refusal(template, files=files(holder=HOLDER))


def test_a_retained_child_within_one_that_goes_loses_nothing_to_a_handover(project):
    outer = stack(parameters=TEXT, b=nested("holder.yaml", text=param("text"), policy="Retain"))
    given = files(outer=outer, holder=HOLDER)
    project.up(stack(network=net(), a=nested("outer.yaml", text=ref("network"))), files=given)
    kept = made(project)["a/b/subnet"]
    assert "is retained" in project.refusal(stack(network=net(), taker=subnet(ref("network"))))
    assert project.get("neutron", "subnets", kept)


def test_a_retained_child_that_never_completed_keeps_what_was_ready(project):
    child = stack(kept=net(), last=probe(fail=True, after=["kept"]))
    project.up(stack(a=nested("child.yaml", policy="Retain")), files=files(child=child), fails=True)
    kept = made(project)["a/kept"]
    project.afterwards(lambda: project.call("neutron", "DELETE", "networks", kept))
    project.down()
    assert project.leftovers() == {("networks", kept)}


def test_a_resource_hands_over_to_the_template_that_now_wraps_it(project):
    project.up(stack(network=net(), a=subnet(ref("network"))))
    template = stack(network=net(), a=nested("holder.yaml", text=ref("network")))
    project.up(template, files=files(holder=HOLDER))
    assert set(made(project)) == {"network", "a", "a/subnet"}


def test_a_child_that_waits_for_the_taker_gives_up_what_it_no_longer_has(project):
    before = stack(network=net(), a=nested("child.yaml", text=ref("network")))
    project.up(before, files=files(child=HOLDER))
    held = made(project)["a/subnet"]
    after = stack(
        network=net(), own=subnet(ref("network")), a=nested("child.yaml", text=ref("own"))
    )
    project.up(after, files=files(child=stack(parameters=TEXT)))
    assert project.get("neutron", "subnets", held) is None
    assert set(made(project)) == {"network", "own", "a"}


def test_a_rollback_is_not_held_up_by_a_child_s_parameters(project):
    def given(**declared):
        return files(child=stack(parameters={"text": {"type": "string", **declared}}))

    def template(text, fail):
        return stack(a=nested("child.yaml", text=text), last=probe(fail=fail, after=["a"]))

    project.up(template("old", False), files=given())
    project.update(template("new", True), files=given(immutable=True), rollback=True, fails=True)
    ended = project.view().stack
    assert (ended.action, ended.status) == ("ROLLBACK", "COMPLETE"), ended.reason


def restricted(verb):
    return {"resource_registry": {"resources": {"a": {"restricted_actions": verb}}}}


@pytest.mark.parametrize("inner", [net(name="new"), None])
def test_a_child_that_must_not_be_updated_stays_so_however_often_it_is_tried(project, inner):
    template = stack(a=nested("child.yaml"))
    project.up(template, files=files(child=stack(network=net())))
    for _ in range(2):
        given = files(child=stack(network=inner))
        result = project.up(template, files=given, environment=restricted("update"), fails=True)
        assert result.writes == []
        assert result.reason.endswith("a (template.yaml): update is restricted for resource.")


def test_a_member_is_removed_by_a_stack_id_that_is_an_attribute(project):
    node = stack(
        {"OS::stack_id": attr("port", "mac_address")},
        TEXT,
        port=resource("Neutron::Port", network=param("text")),
    )

    def template(count, **more):
        members = group(count, nested("node.yaml", text=ref("network")), **more)
        return stack({"refs": attr("g", "refs")}, network=net(), g=members)

    first, second = project.up(template(2), files=files(node=node)).outputs["refs"]
    shrunk = template(1, removal_policies=[{"resource_list": [first]}])
    assert project.up(shrunk, files=files(node=node)).outputs["refs"] == [second]


def test_a_member_is_removed_by_a_reference_that_is_not_its_id(project):
    def template(count, **more):
        members = group(count, resource("Heat::RandomString"), **more)
        return stack({"refs": attr("g", "refs")}, g=members)

    first, second = project.up(template(2)).outputs["refs"]
    shrunk = template(1, removal_policies=[{"resource_list": [first]}])
    assert project.up(shrunk).outputs["refs"] == [second]


def test_a_rolling_update_leaves_until_the_end_what_is_still_held_from_outside(project):
    def deploy(name):
        disk = stack({"OS::stack_id": ref(name)}, **{name: volume()})
        use = resource(
            "Cinder::VolumeAttachment", instance_uuid=ref("vm"), volume_id=attr("g", "refs", 0)
        )
        template = stack(vm=server(), g=scaling_group(nested("disk.yaml")), use=use)
        return project.up(template, files=files(disk=disk))

    deploy("old")
    deploy("new")
    [(path, disk)] = [one for one in made(project).items() if one[0].count("/") == 2]
    assert path.endswith("/new")
    assert project.get("cinder", "volumes", disk)["volume"]["status"] == "in-use"


def test_spares_are_made_once_though_their_going_unsettles_the_members(project):
    def given(name):
        cidr = {"list_join": [".", ["10", param("i"), "0.0/24"]]}
        node = stack(
            parameters={**TEXT, "i": {"type": "string"}},
            subnet=subnet(param("text"), cidr, name=name),
            port=resource("Neutron::Port", network=param("text"), name=name),
        )
        return files(node=node)

    rolling = {"rolling_update": {"min_in_service": 1, "max_batch_size": 2}}
    member = nested("node.yaml", text=ref("network"), i="%index%")
    template = stack(network=net(), g=group(2, member, update_policy=rolling))
    project.up(template, files=given("old"))
    before = made(project)
    result = project.up(template, files=given("new"))
    spare = [e.action for e in result.events if (e.path, e.status) == ("g/2", "COMPLETE")]
    assert (spare, made(project)) == (["CREATE", "DELETE"], before)
