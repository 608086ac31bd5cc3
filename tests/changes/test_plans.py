"""A plan says what changes, and why."""

import json

import pytest

from tests.changes.helpers import actions, changes, port, remove_later, subnet
from tests.cloud.nova_helpers import network, on_root, server, volume
from tests.support.groups import group, scaling_group
from tests.support.project import FLAVOR, IMAGE, OTHER_FLAVOR, PUBLIC_NETWORK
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

TOP = """\
heat_template_version: wallaby
description: A fleet.

parameters:
  size: {type: number, default: 2}
  unrelated: {type: string, default: a}
  boot_script: {type: string}
resources:
  fleet:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: size}
      resource_def:
        type: member.yaml
        properties:
          script: {get_param: boot_script}
          label: {get_param: unrelated}
"""
MEMBER = files(
    member=f"""
    parameters:
      script: {{type: string}}
      label: {{type: string}}
    resources:
      net: {{type: OS::Neutron::Net}}
      vm:
        type: OS::Nova::Server
        depends_on: net
        properties:
          flavor: {FLAVOR}
          image: {IMAGE}
          networks: [{{allocate_network: none}}]
          user_data: {{get_param: script}}
    """
)
TEXT = {"type": "string"}


def cause(plan, path):
    return changes(plan)[path]["cause"]


def replaced_by(data):
    return probe(update_replace_value=data)


def test_a_parameter_that_is_passed_on_under_its_own_name_is_named_once(project):
    declared = {"p": {"type": "string"}}
    inner = files(kid=stack(parameters=declared, v=value(param("p"))))
    top = stack(parameters=declared, kid=nested("kid.yaml", p=param("p")))
    project.up(top, {"p": "one"}, files=inner)
    said = cause(project.plan(top, {"p": "two"}, files=inner), "kid/v")
    assert said.count("from parameter p") == 1
    assert "from parameter p in template.yaml" in said


def test_a_replacement_is_traced_through_a_group_to_the_parameter_that_changed(project):
    project.up(TOP, {"boot_script": "one"}, files=MEMBER)
    written = len([call for call in project.calls if call.is_write])
    plan = project.plan(TOP, {"boot_script": "two", "unrelated": "b"}, files=MEMBER)
    assert actions(plan) == {
        "fleet": "update",
        **{f"fleet/{n}": "update" for n in "01"},
        **{f"fleet/{n}/vm": "replace" for n in "01"},
    }
    vm = changes(plan)["fleet/0/vm"]
    assert vm["cause"] == (
        "user_data changed, from parameter script, from parameter boot_script in template.yaml:7"
    )
    assert vm["properties"] == [
        {"name": "user_data", "old": "one", "new": "two", "known": True, "replaces": True}
    ]
    assert vm["warnings"][0].startswith("Data loss")
    kept = [one["path"] for one in plan["changes"] if one["action"] == "keep"]
    assert kept == ["fleet/0/net", "fleet/1/net"]
    assert len([call for call in project.calls if call.is_write]) == written


def test_the_chain_ends_where_the_value_is_written(project):
    def child(default="d", output="o"):
        return files(
            child=f"""
            parameters:
              given: {{type: string}}
              own: {{type: string, default: {default}}}
            resources:
              a: {{type: OS::Heat::Value, properties: {{value: {{get_param: given}}}}}}
              b: {{type: OS::Heat::Value, properties: {{value: {{get_param: own}}}}}}
            outputs:
              out: {{value: {output}}}
            """
        )

    top = """\
    parameters:
      mode: {type: string, default: small}
      sizes: {type: json, default: {x: 1, y: 1}}
    conditions:
      big: {equals: [{get_param: mode}, big]}
      huge: {and: [big, true]}
    resources:
      kid:
        type: child.yaml
        properties: {given: GIVEN}
      chosen: {type: OS::Heat::Value, properties: {value: {if: [huge, 1, 2]}}}
      script: {type: OS::Heat::Value, properties: {value: {get_file: run.sh}}}
      told: {type: OS::Heat::Value, properties: {value: {get_attr: [kid, out]}}}
      mixed:
        type: OS::Heat::Value
        properties:
          value: [{get_param: [sizes, x]}, GIVEN]
    """
    project.up(top.replace("GIVEN", "g"), files=child() | {"run.sh": "a"})
    plan = project.plan(
        top.replace("GIVEN", "h"),
        {"sizes": {"x": 1, "y": 2}},
        environment="parameters:\n  mode: big",
        files=child("e", "p") | {"run.sh": "b"},
    )
    assert {path: one["cause"] for path, one in changes(plan).items()} == {
        "kid": "given changed, in template.yaml:11",
        "kid/a": "value changed, from parameter given in template.yaml:11",
        "kid/b": "value changed, from parameter own in child.yaml:4",
        "chosen": "value changed, from parameter mode in env0.yaml:2",
        "script": "value changed, from the file run.sh",
        "told": "value changed, from output out of kid, in child.yaml:9",
        "mixed": "value changed, in template.yaml:18",
    }


def test_the_chain_survives_a_failed_update(project):
    child = stack(
        parameters={"p": TEXT, "fails": {"type": "boolean"}},
        first=probe(fail=param("fails")),
        last=replaced_by(param("p")) | {"depends_on": "first"},
    )

    def top(fails):
        return stack(parameters={"q": TEXT}, kid=nested("child.yaml", p=param("q"), fails=fails))

    given = files(child=child)
    project.up(top(False), {"q": "1"}, files=given)
    project.up(top(True), {"q": "2"}, files=given, fails=True)
    plan = project.plan(top(False), {"q": "2"}, files=given)
    assert "from parameter p, from parameter q" in cause(plan, "kid/last")
    assert plan["notes"] == ["The stack's last change was not finished."]


def test_a_new_id_is_certain_to_differ_and_an_attribute_is_not(project):
    def template(zone):
        return stack(
            net=net(availability_zone_hints=zone),
            sub=subnet(),
            named=replaced_by(attr("net", "name")),
            ordered=probe(after=["net"]),
        )

    project.up(template(None))
    plan = project.plan(template([]))
    assert actions(plan) == {"net": "replace", "sub": "replace", "named": "replace?"}
    assert cause(plan, "sub").startswith(
        "network changes, from net, which is replaced because availability_zone_hints changed"
    )
    (unknown,) = changes(plan)["named"]["properties"]
    assert (unknown["new"], unknown["known"]) == ("(not known yet)", False)


def test_a_port_moves_to_its_subnets_successor_before_anything_is_built_on_it(project):
    def template(cidr, **more):
        gateway = {"network": PUBLIC_NETWORK}
        return stack(
            net=net(),
            sub=subnet(cidr),
            router=resource("Neutron::Router", external_gateway_info=gateway),
            link=resource("Neutron::RouterInterface", router=ref("router"), subnet=ref("sub")),
            port=port(),
            **more,
        )

    project.up(template("10.72.0.0/24"))
    public = resource("Neutron::FloatingIP", floating_network=PUBLIC_NETWORK, port_id=ref("port"))
    result = project.up(template("10.72.1.0/24", ip=public))
    assert actions(result.plan) == {
        "sub": "replace",
        "link": "replace",
        "port": "update?",
        "ip": "create",
    }
    found = project.get("neutron", "floatingips", result.ids["ip"])["floatingip"]
    assert found["fixed_ip_address"].startswith("10.72.1.")


def test_it_warns_of_a_restart_and_of_a_restriction(project):
    project.up(stack(vm=server()))
    restricted = {"resource_registry": {"resources": {"vm": {"restricted_actions": "update"}}}}
    plan = project.plan(stack(vm=server(flavor=OTHER_FLAVOR)), environment=restricted)
    assert changes(plan)["vm"]["warnings"] == [
        "It is restricted: the operation stops if it has to update it.",
        "Downtime: a resize restarts it.",
    ]


def test_an_attribute_that_another_resource_moves_is_not_taken_for_known(project):
    def template(**more):
        listed = {"list_join": [",", attr("net", "subnets")]}
        return stack(
            net=net(name=project.name),
            sub=subnet(),
            user=replaced_by(listed) | {"depends_on": ["sub", *more]},
            bystander=replaced_by(attr("net", "name")) | {"depends_on": ["sub", *more]},
            **more,
        )

    before = project.up(template())
    result = project.up(template(second=subnet("10.73.0.0/24")))
    assert actions(result.plan) == {"second": "create", "user": "replace?"}
    assert "from subnets of net" in cause(result.plan, "user")
    assert result.ids["user"] != before.ids["user"]


@pytest.mark.parametrize("in_one_step", [True, False])
def test_a_port_that_no_longer_asks_for_its_address_hands_it_over(project, in_one_step):
    def template(old, new):
        def at(address, **more):
            return port(fixed_ips=address and [{"ip_address": address}], **more)

        pool = [{"start": "10.72.0.100", "end": "10.72.0.200"}]
        return stack(
            net=net(), sub=subnet(allocation_pools=pool), old=at(old), new=at(new, after=["old"])
        )

    def addresses(result, name):
        found = project.get("neutron", "ports", result.ids[name])["port"]["fixed_ips"]
        return [one["ip_address"] for one in found]

    project.up(template("10.72.0.5", "10.72.0.6"))
    if not in_one_step:
        assert addresses(project.up(template(None, "10.72.0.6")), "old") == ["10.72.0.5"]
    result = project.up(template(None, "10.72.0.5"))
    assert "Downtime: it gives up the address" in str(changes(result.plan)["old"]["warnings"])
    assert (addresses(result, "new"), len(addresses(result, "old"))) == (["10.72.0.5"], 1)


def test_names_are_shown_as_they_were_written(project):
    project.up(stack(vm=server()))
    (flavor,) = changes(project.plan(stack(vm=server(flavor=OTHER_FLAVOR))))["vm"]["properties"]
    assert (flavor["old"], flavor["new"], flavor["replaces"]) == (FLAVOR, OTHER_FLAVOR, False)


@pytest.mark.parametrize("is_hidden", [(True, True), (True, False), (False, True)])
def test_a_secret_shows_nowhere(project, is_hidden):
    child = stack(parameters={"p": TEXT}, user=replaced_by(param("p")))

    def template(hidden):
        return stack(
            parameters={"secret": {"type": "string", "hidden": hidden}},
            plain=value({"key": param("secret")}) | {"metadata": {"key": param("secret")}},
            g=group(1, nested("child.yaml", p=param("secret"))),
        )

    project.up(template(is_hidden[0]), {"secret": "canary-1"}, files=files(child=child))
    plan = project.plan(template(is_hidden[1]), {"secret": "canary-2"}, files=files(child=child))
    assert "canary" not in json.dumps(plan)
    assert changes(plan)["g/0/user"]["properties"][0]["new"] == "******"


def test_a_parameter_that_only_the_child_hides_is_masked_in_the_parent(project):
    child = files(child=stack(parameters={"p": TEXT | {"hidden": True}}, a=value(param("p"))))
    assert "canary" not in json.dumps(
        project.plan(stack(k=nested("child.yaml", p="canary")), files=child)
    )
    project.up(stack(k=nested("child.yaml", p="canary-1")), files=child)
    plan = project.plan(stack(k=nested("child.yaml", p="canary-2")), files=child)
    assert "canary" not in json.dumps(plan)


def test_it_warns_of_downtime_and_of_the_data_that_goes(project):
    def template(script, **more):
        return stack(
            **network(),
            port=port(after=["net_subnet"]),
            root=volume(image=IMAGE),
            vm=on_root(networks=[{"port": ref("port")}], user_data=script),
            **more,
        )

    kept = {"saved": volume(policy="Retain"), "scratch": volume()}
    before = project.up(template("a", **kept))
    remove_later(project, "cinder", "volumes", before.ids["saved"])
    found = changes(project.plan(template("b")))
    assert any("Downtime: it is deleted before its successor" in w for w in found["vm"]["warnings"])
    assert not any("Data loss" in warning for warning in found["vm"]["warnings"])
    assert found["scratch"]["warnings"][0].startswith(f"Data loss: {before.ids['scratch']}")
    assert (found["saved"]["warnings"], found["saved"]["approval_id"]) == ([], None)
    assert found["saved"]["cause"].endswith("it is left in the cloud")
    assert "root" not in found


def test_what_is_only_recorded_counts_as_a_change_until_it_is_applied(project):
    project.up(stack({"o": 1}, a=value(1)))
    assert not project.plan(stack({"o": 1}, a=value(1)) | {"description": "new"})["has_changes"]
    for template, outputs, expected in [
        (stack({"o": 2}, a=value(1)), ["o"], {}),
        (stack({}, a=value(1)), ["o"], {}),
        (stack({}, a=value(1, policy="Retain")), [], {"a": "update"}),
        (stack({}, a=value(1) | {"metadata": {"k": 1}}), [], {"a": "update"}),
    ]:
        plan = project.plan(template)
        assert (plan["has_changes"], plan["outputs"], actions(plan)) == (True, outputs, expected)
        project.up(template)
        assert not project.plan(template)["has_changes"]


def test_a_group_whose_size_is_not_known_puts_its_members_in_doubt(project):
    def template(size):
        return stack(size=net(name=size), g=group(attr("size", "name"), probe()))

    project.up(template("2"))
    plan = project.plan(template("1"))
    assert actions(plan) == {"size": "update", "g": "update?", "g/0": "replace?", "g/1": "replace?"}
    assert changes(plan)["g"]["warnings"] == ["What it holds cannot be told before the run."]
    assert set(project.up(template("1")).ids) == {"size", "g", "g/0"}


def test_a_servers_own_port_is_not_called_unwanted_while_its_subnet_is_unknown(project):
    def template(cidr):
        return stack(**network(cidr=cidr), vm=server(networks=[{"subnet": ref("net_subnet")}]))

    project.up(template("10.71.0.0/24"))
    planned = actions(project.up(template("10.71.1.0/24")).plan)
    assert [action for path, action in planned.items() if "#" in path] == ["replace?"]


def test_a_delete_and_a_create_that_look_alike_suggest_a_move(project):
    child = files(child=stack(disk=volume(size=2)))
    project.up(
        stack(a=volume(), disk=volume(size=2), other=volume(size=3), k=nested("child.yaml")),
        files=child,
    )
    renamed = stack(
        b=volume(), larger=volume(size=4), kid=nested("child.yaml"), new=nested("copy.yaml")
    )
    plan = project.plan(renamed, files=child | files(copy=stack(disk=volume(size=2))))
    moves = {one["old_path"]: one["new_path"] for one in plan["moves"]}
    assert moves == {"a": "b", "k": "kid", "disk": "new/disk"}


def test_a_large_group_that_is_renamed_is_one_move(project):
    project.up(stack(g=group(200, value(1))))
    assert project.plan(stack(h=group(200, value(1))))["moves"] == [
        {"old_path": "g", "new_path": "h"}
    ]


def test_a_resource_that_is_always_replaced_is_in_every_plan(project):
    template = stack(handle=resource("Heat::UpdateWaitConditionHandle"))
    project.up(template)
    assert cause(project.plan(template), "handle") == "it is replaced by every update"


def test_a_secret_stays_out_of_warnings_ids_and_the_stacks_around_the_one_that_hides_it(project):
    hiding = stack(parameters={"p": TEXT | {"hidden": True}}, a=value(param("p")))
    given = files(
        child=hiding, mid=stack(parameters={"p": TEXT}, k=nested("child.yaml", p=param("p")))
    )

    def template(key, secret):
        return stack(
            parameters={"name": TEXT | {"hidden": True, "default": f"{project.name}-canary"}},
            deep=nested("mid.yaml", p=f"{secret}-deep"),
            empty=group(0, nested("child.yaml", p=f"{secret}-empty")),
            **{key: resource("Nova::KeyPair", name=param("name"))},
        )

    project.up(template("old", "canary1"), files=given)
    plan = project.plan(template("new", "canary2"), files=given)
    assert "Downtime" in str(changes(plan)["old"]["warnings"])
    assert "canary" not in json.dumps(plan)


def test_an_attribute_is_traced_to_the_change_that_it_comes_from(project):
    texts = {"s": TEXT, "t": TEXT}
    child = stack(
        {"o": attr("v", "value")}, texts, other=replaced_by(param("t")), v=value(param("s"))
    )
    template = stack(
        parameters=texts,
        g=group(1, nested("child.yaml", s=param("s"), t=param("t"))),
        n=net(name=param("s"), admin_state_up={"if": [{"equals": [param("t"), "1"]}, True, False]}),
        of_group=value(attr("g", "o")),
        of_net=value(attr("n", "name")),
    )
    project.up(template, {"s": "1", "t": "1"}, files=files(child=child))
    plan = project.plan(template, {"s": "2", "t": "2"}, files=files(child=child))
    for path in ("of_group", "of_net"):
        assert ("parameter s" in cause(plan, path), "parameter t" in cause(plan, path)) == (
            True,
            False,
        )


def test_a_parameter_that_falls_back_to_its_default_blames_the_parent(project):
    child = files(child=stack(parameters={"p": TEXT | {"default": "d"}}, a=value(param("p"))))
    project.up(stack(k=nested("child.yaml", p="x")), files=child)
    plan = project.plan(stack(k=nested("child.yaml")), files=child)
    assert cause(plan, "k/a") == "value changed, from parameter p, which k no longer sets"


def test_what_only_matters_later_is_a_change_too(project):
    def template(*after):
        return stack(a=value(1), b=value(1, after=after), g=scaling_group(nested("child.yaml"), 0))

    one, two = (files(child=stack(a=value(number))) for number in (1, 2))
    project.up(template(), files=one)
    for plan, note in [
        (project.plan(template("a"), files=one), "What b depends on changes."),
        (project.plan(template(), files=two), "future members of g"),
    ]:
        assert (plan["has_changes"], actions(plan), note in plan["notes"][0]) == (True, {}, True)
    assert not project.plan(template(), files=one)["has_changes"]


def test_every_stack_around_a_resource_that_goes_is_updated(project):
    outer = stack(kid=nested("child.yaml"))
    project.up(stack(a=nested("outer.yaml")), files=files(outer=outer, child=stack(x=value(1))))
    result = project.up(stack(a=nested("outer.yaml")), files=files(outer=outer, child=stack()))
    assert actions(result.plan) == {"a": "update", "a/kid": "update", "a/kid/x": "delete"}
    assert result.statuses == {"a": "UPDATE_COMPLETE", "a/kid": "UPDATE_COMPLETE"}
