"""Provider templates: values in and out, order, failures and deletion through the levels."""

import pytest

from hotplate.engine.catalog import Catalog
from hotplate.service.validation import validate
from hotplate.store import queries
from tests.support.process import Crashed
from tests.support.project import sources_of
from tests.support.templates import (
    attr,
    files,
    nested,
    net,
    param,
    probe,
    ref,
    resource,
    stack,
    value,
)

TEXT = {"text": {"type": "string"}}
ECHO = stack({"said": attr("a", "output")}, TEXT, a=probe(value=param("text")))


def made(project):
    """Return the physical ids of the whole tree, by path."""

    def read(stacks, root):
        return stacks.runtime.database.read(lambda tx: queries.instances(tx, root.id))

    return {one.label: one.physical_id for one in project.with_root(read)}


def children(project):
    def read(stacks, root):
        return stacks.runtime.database.read(lambda tx: queries.stacks_of(tx, root.id))

    return {one.path: one for one in project.with_root(read)}


def order(result, status):
    return [e.path for e in result.events if e.path and f"{e.action}_{e.status}" == status]


def changes(result):
    return {step.path: str(step.verb) for step in result.steps}


def test_values_go_down_as_parameters_and_come_up_as_outputs(project):
    middle = stack(
        {"said": attr("inner", "said"), "all": attr("inner"), "id": param("OS::stack_id")},
        TEXT,
        inner=nested("echo.yaml", text={"list_join": ["-", [param("text"), "more"]]}),
    )
    outputs = {
        "said": attr("top", "said"),
        "all": attr("top", "all"),
        "id": attr("top", "id"),
        "deep": attr("top", "resource.inner.resource.a.output"),
        "arn": ref("top"),
    }
    template = stack(
        outputs, word=value("hi"), top=nested("middle.yaml", text=attr("word", "value"))
    )
    result = project.up(template, files=files(middle=middle, echo=ECHO))
    child = children(project)["top"]
    assert result.outputs == {
        "said": "hi-more",
        "all": {"said": "hi-more"},
        "id": result.ids["top"],
        "deep": "hi-more",
        "arn": f"arn:openstack:heat:::stacks/{child.name}/{child.id}",
    }
    assert children(project)["top/inner"].parent_id == child.id
    assert (child.action, child.status) == ("CREATE", "COMPLETE")


def test_a_template_can_stand_in_for_the_type_that_it_wraps(project):
    wrapper = stack(
        {"OS::stack_id": ref("real"), "facade": {"resource_facade": "metadata"}},
        {"name": {"type": "string"}},
        real=net(name=param("name")),
    )
    template = stack(
        {"id": ref("a"), "facade": attr("a", "facade")},
        a={**net(name="wrapped"), "metadata": {"colour": "red"}},
        b=net(),
    )
    registry = {"resources": {"a": {"OS::Neutron::Net": "wrapper.yaml"}}}
    result = project.up(
        template, environment={"resource_registry": registry}, files=files(wrapper=wrapper)
    )
    assert set(made(project)) == {"a", "a/real", "b"}
    assert result.outputs == {"id": made(project)["a/real"], "facade": {"colour": "red"}}


def test_only_what_differs_changes_whichever_file_it_is_in(project):
    def child(name):
        return stack({"name": attr("one", "name")}, one=net(name=name), other=net())

    template = stack(
        a=nested("child.yaml"), b=nested("echo.yaml", text="x"), user=value(attr("a", "name"))
    )
    project.up(template, files=files(child=child("old"), echo=ECHO))
    before = made(project)
    again = project.up(template, files=files(child=child("old"), echo=ECHO))
    assert (again.steps, again.writes, order(again, "UPDATE_COMPLETE")) == ([], [], [])
    edited = project.up(template, files=files(child=child("new"), echo=ECHO))
    assert changes(edited) == {"a": "update", "a/one": "update", "user": "update"}
    assert order(edited, "UPDATE_COMPLETE") == ["a/one", "a", "user"]
    assert len(edited.writes) == 1
    assert made(project) == before


def test_deletion_goes_from_users_through_the_child_to_what_it_uses(project):
    template = stack(
        base=probe(wait_secs=1),
        middle=nested("child.yaml", after=["base"]),
        user=probe(wait_secs=5, after=["middle"]),
    )
    project.up(template, files=files(child=stack(slow=probe(wait_secs=3))))
    down = project.down()
    assert order(down, "DELETE_IN_PROGRESS") == ["user", "middle", "middle/slow", "base"]
    assert order(down, "DELETE_COMPLETE") == ["user", "middle/slow", "middle", "base"]


def test_a_member_of_a_child_that_stays_goes_after_its_users_and_before_what_it_used(project):
    def template(version):
        return stack(
            base=probe(update_replace_value=version),
            middle=nested("child.yaml", after=["base"]),
            user=probe(update_replace_value=version, wait_secs=5, after=["middle"]),
        )

    project.up(template("1"), files=files(child=stack(slow=probe(wait_secs=3))))
    result = project.up(template("2"), files=files(child=stack()))
    assert order(result, "DELETE_COMPLETE") == ["user", "middle/slow", "base"]


def test_a_deep_failure_is_reported_once_with_its_path_and_line(project):
    broken = """
        resources:
          fine: {type: OS::Heat::None}
          subnet:
            type: OS::Neutron::Subnet
            properties: {network: {get_resource: net}, cidr: 10.0.0.0/24, gateway_ip: 10.0.0.0}
          net: {type: OS::Neutron::Net}
    """
    template = stack(top=nested("middle.yaml"), slow=nested("slow.yaml"))
    others = {
        "middle": stack(inner=nested("broken.yaml")),
        "slow": stack(a=probe(wait_secs=20), b=probe(after=["a"])),
    }
    result = project.up(template, files=files(broken=broken, **others), fails=True)
    cause = result.reason.removeprefix("Resource CREATE failed: ")
    assert cause.startswith("top/inner/subnet (broken.yaml:4): Neutron")
    assert "more failed" not in cause
    reasons = {path: (one.status, one.reason) for path, one in children(project).items()}
    assert reasons == {
        "top": ("FAILED", cause),
        "top/inner": ("FAILED", cause),
        "slow": ("FAILED", "It was cut short."),
    }


def test_a_failed_child_keeps_what_it_had_made(project):
    def child(fail):
        return files(child=stack(network=net(), last=probe(fail=fail, after=["network"])))

    project.up(stack(a=nested("child.yaml")), files=child(True), fails=True)
    before = made(project)
    project.up(stack(a=nested("child.yaml")), files=child(False))
    assert (made(project)["a"], made(project)["a/network"]) == (before["a"], before["a/network"])
    assert children(project)["a"].status == "COMPLETE"


def test_every_mistake_in_the_tree_is_refused_before_any_write(project):
    child = """
        parameters:
          size: {type: number}
        resources:
          a: {type: OS::Neutron::Net, properties: {nmae: x}}
        outputs:
          id: {value: {get_resource: a}}
    """
    template = stack({"o": attr("a", "idd")}, first=net(), a=nested("child.yaml", sise=1))
    refusal = project.refusal(template, files=files(child=child))
    assert "child.yaml:5:44: Unknown property 'nmae'. Did you mean 'name'?" in refusal
    assert "has no parameter 'sise'. Did you mean 'size'?" in refusal
    assert "Parameter 'size' needs a value from 'a', for child.yaml:3:3." in refusal
    assert "child.yaml has no attribute 'idd'. Did you mean 'id'?" in refusal


def test_a_template_that_includes_itself_is_refused(project):
    loop = stack(a=nested("loop.yaml"), b=nested("loop.yaml"))
    assert "Does a template include itself?" in project.refusal(loop, files=files(loop=loop))


def test_a_value_that_only_the_run_knows_is_checked_when_the_child_opens(project):
    child = stack(parameters={"n": {"type": "number"}})
    template = stack(word=probe(value="many"), a=nested("child.yaml", n=attr("word", "output")))
    result = project.up(template, files=files(child=child), fails=True)
    assert "a (template.yaml): " in result.reason
    assert "parameter 'n' must be a number" in result.reason


def test_a_null_property_takes_the_default_or_else_is_empty(project):
    declared = {"given": {"type": "string", "default": "d"}, "bare": {"type": "json"}}
    child = stack({"both": [param("given"), param("bare")]}, declared)
    definition = {"type": "child.yaml", "properties": {"given": None, "bare": None}}
    result = project.up(stack({"o": attr("a", "both")}, a=definition), files=files(child=child))
    assert result.outputs == {"o": ["d", {}]}


def test_secrets_keep_their_flag_on_the_way_down_and_up(project):
    declared = {**TEXT, "password": {"type": "string", "hidden": True}}
    child = stack({"said": param("text"), "plain": "plain"}, declared, a=probe(value=param("text")))
    template = stack(
        {"said": attr("a", "said"), "plain": attr("a", "plain")},
        {"secret": {"type": "string", "hidden": True}},
        a=nested("child.yaml", text=param("secret"), password="written-out"),
    )
    result = project.up(template, {"secret": "hunter22"}, files=files(child=child))
    flags = {name: one.value.secret for name, one in result.view.stack.outputs.items()}
    assert flags == {"said": True, "plain": False}

    def shown(stacks, root):
        return stacks.runtime.database.read(
            lambda tx: {e.path: queries.event_properties(tx, e) for e in result.events if e.path}
        )

    properties = project.with_root(shown)
    assert properties["a"] == {"text": "******", "password": "******"}
    assert properties["a/a"]["value"] == "******"


def test_a_port_waits_for_a_subnet_in_a_child_that_has_not_opened(project):
    subnet = resource("Neutron::Subnet", network=param("text"), cidr="10.1.0.0/24")
    template = stack(
        {"address": attr("port", "fixed_ips", 0, "ip_address")},
        network=net(),
        slow=probe(wait_secs=10),
        a=nested("child.yaml", text=ref("network"), after=["slow"]),
        port=resource("Neutron::Port", network=ref("network")),
    )
    result = project.up(template, files=files(child=stack(parameters=TEXT, subnet=subnet)))
    assert result.outputs["address"].startswith("10.1.0.")
    deleted = order(project.down(), "DELETE_COMPLETE")
    assert deleted.index("port") < deleted.index("a/subnet")


def test_a_port_does_not_wait_for_a_child_whose_subnet_is_on_another_network(project):
    subnet = resource("Neutron::Subnet", network=ref("own"), cidr="10.1.0.0/24")
    template = stack(
        network=net(),
        slow=probe(wait_secs=30),
        a=nested("child.yaml", after=["slow"]),
        port=resource("Neutron::Port", network=ref("network")),
    )
    result = project.up(template, files=files(child=stack(own=net(), subnet=subnet)))
    created = order(result, "CREATE_COMPLETE")
    assert created.index("port") < created.index("slow")


def test_an_object_that_a_child_makes_can_be_named_outside_it(project):
    template = stack(
        a=nested("child.yaml"), port=resource("Neutron::Port", network=project.name, after=["a"])
    )
    result = project.up(template, files=files(child=stack(network=net(name=project.name))))
    port = project.get("neutron", "ports", result.ids["port"])["port"]
    assert port["network_id"] == made(project)["a/network"]


def test_a_claim_is_handed_from_one_child_to_another(project):
    subnet = resource("Neutron::Subnet", network=param("text"), cidr="10.1.0.0/24")
    given = files(holder=stack(parameters=TEXT, subnet=subnet), empty=stack(parameters=TEXT))

    def template(first, second):
        return stack(
            network=net(),
            slow=probe(wait_secs=10, value=first),
            a=nested(first, text=ref("network"), after=["slow"]),
            b=nested(second, text=ref("network")),
        )

    project.up(template("holder.yaml", "empty.yaml"), files=given)
    project.up(template("empty.yaml", "holder.yaml"), files=given)
    assert {path for path in made(project) if "/" in path} == {"b/subnet"}


def test_a_claim_is_not_taken_from_a_child_that_has_yet_to_say_that_it_wants_it(project):
    subnet = resource("Neutron::Subnet", network=param("text"), cidr=param("cidr"))
    given = files(holder=stack(parameters={**TEXT, "cidr": {"type": "string"}}, subnet=subnet))

    def template(second, pause):
        holder = {"text": ref("network"), "cidr": "10.1.0.0/24"}
        return stack(
            network=net(),
            slow=probe(wait_secs=pause),
            cidr=second and probe(value="10.1.0.0/24"),
            a=nested("holder.yaml", **holder, after=["slow"]),
            b=second and nested("holder.yaml", **{**holder, "cidr": attr("cidr", "output")}),
        )

    project.up(template(None, 0), files=given)
    held = made(project)["a/subnet"]
    assert "but so does" in project.up(template(True, 10), files=given, fails=True).reason
    assert project.get("neutron", "subnets", held)


def test_a_retained_child_keeps_its_objects_only_when_it_goes_itself(project):
    template = stack(a=nested("child.yaml", policy="Retain"))
    project.up(template, files=files(child=stack(kept=net(), dropped=net())))
    ids = made(project)
    project.afterwards(lambda: project.call("neutron", "DELETE", "networks", ids["a/kept"]))
    project.up(template, files=files(child=stack(kept=net())))
    assert {(one.cause, one.destroys) for one in project.down().steps} == {
        ("it is left in the cloud", False)
    }
    assert project.leftovers() == {("networks", ids["a/kept"])}


def test_a_new_retain_in_a_child_counts_even_if_the_update_never_gets_there(project):
    def up(policy, fail):
        template = stack(first=probe(fail=fail), a=nested("child.yaml", after=["first"]))
        project.up(template, files=files(child=stack(kept=net(policy=policy))), fails=fail)

    up(None, False)
    kept = made(project)["a/kept"]
    project.afterwards(lambda: project.call("neutron", "DELETE", "networks", kept))
    up("Retain", True)
    project.down()
    assert project.leftovers() == {("networks", kept)}


def test_a_child_marked_unhealthy_is_replaced_with_all_that_is_in_it(project):
    given = files(child=stack(network=net()))
    project.up(stack(a=nested("child.yaml")), files=given)
    before = made(project)
    project.mark("a")
    result = project.up(stack(a=nested("child.yaml")), files=given)
    assert changes(result) == {"a": "replace", "a/network": "replace"}
    assert set(made(project).values()).isdisjoint(before.values())
    assert [one.id for one in children(project).values()] == [made(project)["a"]]


def test_actions_reach_every_level(project):
    project.up(stack(a=nested("child.yaml")), files=files(child=stack(slow=probe(), network=net())))
    for action in ("SUSPEND", "RESUME", "CHECK"):
        assert order(project.act(action), f"{action}_COMPLETE")[-1] == "a"
        assert children(project)["a"].action == action
    project.call("neutron", "DELETE", "networks", made(project)["a/network"])
    assert "a/network (child.yaml): " in project.act("CHECK", fails=True).reason
    assert children(project)["a"].status == "FAILED"


@pytest.mark.parametrize("commit", range(1, 9))
def test_a_crash_at_any_commit_leaves_a_tree_that_resumes_with_no_duplicate(project, commit):
    given = files(
        middle=stack(b=nested("child.yaml")), child=stack(one=net(), two=net(after=["one"]))
    )
    project.crash_at_commit = commit
    with pytest.raises(Crashed):
        project.up(stack(a=nested("middle.yaml")), files=given)
    project.up(stack(a=nested("middle.yaml")), files=given)
    assert len(project.leftovers()) == 2
    assert {path: one.status for path, one in children(project).items()} == {
        "a": "COMPLETE",
        "a/b": "COMPLETE",
    }


def test_parameter_defaults_mend_a_nested_default_that_breaks_its_constraint(project):
    key = {"type": "string", "default": "", "constraints": [{"allowed_pattern": "a+"}]}
    child = files(child=stack({"key": param("key")}, {"key": key}))
    template = stack({"key": attr("c", "key")}, c=nested("child.yaml"))
    (warning,) = validate(sources_of(template, files=child), Catalog())
    assert warning.severity == "warning"
    assert "The default of parameter 'key' must match" in project.refusal(template, files=child)
    environment = {"parameter_defaults": {"key": "a"}}
    assert project.up(template, files=child, environment=environment).outputs == {"key": "a"}
