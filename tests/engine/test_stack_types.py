"""OS::Heat::Stack and AWS::CloudFormation::Stack, also in another region."""

import json

import pytest

from hotplate.store import queries
from tests.support.process import Crashed
from tests.support.templates import attr, cfn, files, net, param, probe, ref, resource, stack

ECHO = stack(
    {"said": attr("a", "output"), "name": param("OS::stack_name"), "broken": param("missing")},
    {"text": {"type": "string"}},
    a=probe(value=param("text")),
)
NETWORK = files(inner=stack({"id": ref("net")}, net=net(name="far")))


def heat_stack(file="inner.yaml", region=None, **properties):
    context = {"region_name": region} if region else None
    properties.setdefault("template", {"get_file": file})
    return resource("Heat::Stack", context=context, **properties)


def cfn_stack(url, **properties):
    return {"Type": "AWS::CloudFormation::Stack", "Properties": {"TemplateURL": url, **properties}}


def network_in(region):
    return stack({"id": attr("far", "outputs", "id")}, far=heat_stack(region=region))


def networks_named_far(project):
    async def look(process):
        cloud = await project.connect(process, "sandbox", None)
        return {
            region: [one["id"] for one in found]
            for region in ("RegionOne", "RegionTwo")
            if (
                found := await cloud.in_region(region).neutron.list(
                    "networks", key="networks", query={"name": "far"}
                )
            )
        }

    return project.run(look)


def test_a_heat_stack_takes_parameters_and_is_updated_in_place(project):
    def template(text):
        outputs = {"all": attr("s", "outputs"), "name": attr("s", "stack_name"), "id": ref("s")}
        outputs["none"] = attr("s", "outputs", "absent")
        return stack(outputs, s=heat_stack(parameters={"text": text}))

    first = project.up(template("one"), files=files(inner=ECHO))
    second = project.up(template("two"), files=files(inner=ECHO))
    name = first.outputs["name"]
    assert name.startswith("test-s-")
    assert second.outputs == {
        "all": {"said": "two", "name": name, "broken": None},
        "name": name,
        "id": first.ids["s"],
        "none": None,
    }


def test_one_secret_output_leaves_the_others_public(project):
    inner = stack({"key": attr("r", "value"), "plain": "a"}, r=resource("Heat::RandomString"))
    outputs = {key: attr("s", "outputs", key) for key in ("key", "plain")}
    found = project.up(stack(outputs, s=heat_stack()), files=files(inner=inner)).view.stack.outputs
    assert (found["key"].value.secret, found["plain"].value.secret) == (True, False)


def test_twin_templates_each_read_their_own_neighbours(project):
    (text,) = files(inner=stack({"note": {"get_file": "note.txt"}})).values()
    given = {"a/t.yaml": text, "b/t.yaml": text, "a/note.txt": "A", "b/note.txt": "B"}
    outputs = {name: attr(name, "outputs", "note") for name in "ab"}
    template = stack(outputs, a=heat_stack("a/t.yaml"), b=heat_stack("b/t.yaml"))
    assert project.up(template, files=given).outputs == {"a": "A", "b": "B"}


def test_a_template_that_is_made_from_a_secret_is_not_shown(project):
    (text,) = files(inner=stack(a=probe(value="SECRET"))).values()
    made = {"str_replace": {"template": text, "params": {"SECRET": param("p")}}}
    declared = {"p": {"type": "string", "hidden": True}}
    template = stack({}, declared, s=heat_stack(template=made), plain=heat_stack(template=text))
    ids = project.up(template, {"p": "hunter2"}).ids

    def shown(stacks, root):
        read = stacks.runtime.database.read
        return read(lambda tx: [queries.stack_template(tx, ids[name]) for name in ("s", "plain")])

    secret, plain = project.with_root(shown)
    assert "hunter2" not in secret["text"] and plain == {"text": text}


def test_a_mistake_in_its_template_is_refused_with_file_and_line(project):
    inner = files(inner="resources:\n  a: {type: OS::Heat::Nome}\n")
    assert project.refusal(stack(s=heat_stack()), files=inner).startswith("inner.yaml:3:")


def test_its_own_timeout_is_in_minutes(project):
    slow = files(inner=stack(a=probe(action_wait_secs={"create": 90})))
    assert "Timed out after 60 s" in (
        project.up(stack(s=heat_stack(timeout=1)), files=slow, fails=True).reason
    )
    project.up(stack(s=heat_stack(timeout=2)), files=slow)


@pytest.mark.parametrize(
    ("context", "cause"),
    [
        ({"region_name": "Atlantis"}, "no region 'Atlantis'. It has: RegionOne, RegionTwo."),
        ({"credential_secret_id": "a"}, "credential_secret_id is not supported"),
        ({"insecure": True}, "insecure is not supported"),
    ],
)
def test_a_place_that_cannot_be_reached_is_refused(project, context, cause):
    far = resource("Heat::Stack", template={"get_file": "inner.yaml"}, context=context)
    refusal = project.refusal(stack(near=net(), far=far), files=NETWORK)
    assert cause in refusal and refusal.startswith("template.yaml")


def test_a_stack_moves_between_regions_and_leaves_nothing(project):
    for region, where in [("RegionTwo", "RegionTwo"), (None, "RegionOne"), ("RegionTwo",) * 2]:
        result = project.up(network_in(region), files=NETWORK)
        assert networks_named_far(project) == {where: [result.outputs["id"]]}
    project.down()
    assert networks_named_far(project) == {}


def test_a_region_is_checked_even_if_nothing_is_made_there(project):
    template = stack(far=heat_stack(region="Nowhere"))
    assert "Nowhere" in project.refusal(template, files=files(inner=stack(a=probe())))


def test_naming_the_region_that_it_is_in_changes_nothing(project):
    project.up(network_in(None), files=NETWORK)
    assert project.up(network_in("RegionOne"), files=NETWORK).writes == []


def test_a_create_in_another_region_is_found_there_after_a_crash(project):
    project.faults.crash_after("POST /RegionTwo/network/v2.0/networks ")
    with pytest.raises(Crashed):
        project.up(network_in("RegionTwo"), files=NETWORK)
    assert networks_named_far(project) == {"RegionTwo": [project.resume().outputs["id"]]}
    project.down()
    assert networks_named_far(project) == {}


def test_a_server_in_another_region_uses_that_regions_names(project):
    server = resource(
        "Nova::Server", image="cirros", flavor="m1.tiny", networks=[{"network": "private"}]
    )
    result = project.up(
        stack(s=heat_stack(region="RegionTwo")), files=files(inner=stack(vm=server))
    )
    result.writes.extend(project.down().writes)
    assert result.writes and all(call.path.startswith("/RegionTwo/") for call in result.writes)


def test_a_cfn_stack_gives_its_arn_and_its_outputs(project):
    inner = cfn(
        Parameters={"Names": {"Type": "CommaDelimitedList"}},
        Outputs={"Names": {"Value": {"Ref": "Names"}}, "Id": {"Value": {"Ref": "AWS::StackId"}}},
    )
    outputs = {key: {"Value": {"Fn::GetAtt": ["s", f"Outputs.{key}"]}} for key in ("Names", "Id")}
    template = cfn(
        Resources={"s": cfn_stack("parts/inner.json", Parameters={"Names": ["a", "b"]})},
        Outputs={**outputs, "Arn": {"Value": {"Ref": "s"}}},
    )
    result = project.up(template, files={"parts/inner.json": json.dumps(inner)})
    assert result.outputs["Names"] == ["a", "b"]
    assert result.outputs["Arn"].split(":")[-1] == result.outputs["Id"].split(":")[-1]
    assert result.outputs["Arn"].endswith(f"/{result.ids['s']}")


def test_a_cfn_stack_has_a_timeout_of_its_own(project):
    def template(minutes):
        return cfn(Resources={"s": cfn_stack("inner.yaml", TimeoutInMinutes=minutes)})

    slow = files(inner=stack(a=probe(action_wait_secs={"create": 90})))
    assert "Timed out after 60 s" in project.up(template(1), files=slow, fails=True).reason
    project.up(template(2), files=slow)


def test_reading_a_slow_attribute_counts_against_the_timeout(project):
    def inner(seconds):
        return files(
            inner=stack(a=probe(attr_wait_secs=seconds), b=probe(value=attr("a", "output")))
        )

    template = stack(s=heat_stack(timeout=1))
    assert "Timed out after 60 s" in project.up(template, files=inner(90), fails=True).reason
    project.up(template, files=inner(5))


def test_a_misspelt_output_of_a_cfn_stack_is_refused(project):
    outputs = {"o": {"Value": {"Fn::GetAtt": ["s", "Output.said"]}}}
    template = cfn(
        Resources={"s": cfn_stack("inner.yaml", Parameters={"text": "a"})}, Outputs=outputs
    )
    assert "Did you mean 'Outputs.said'?" in project.refusal(template, files=files(inner=ECHO))


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("https://templates.invalid/a.json", "URLs are never fetched"),
        ("absent.json", "No such file"),
        ({"Fn::Join": ["", ["a", ".json"]]}, "'a.json' is not among the stack's files"),
        ("", "Cannot read"),
    ],
)
def test_a_template_url_that_leads_nowhere_is_refused_once(project, url, cause):
    (line,) = project.refusal(cfn(Resources={"s": cfn_stack(url)})).splitlines()
    assert cause in line
