from tests.support.heat_api import events, got, hot, resources
from tests.support.templates import net, probe, ref, resource, stack

SECRET = {"p": {"type": "string", "hidden": True, "default": "hunter2"}}


def changed(answer):
    changes = got(answer)["resource_changes"]
    return {kind: [one["resource_name"] for one in listed] for kind, listed in changes.items()}


def test_a_create_is_previewed_with_secrets_masked_and_nothing_stored(serve):
    api = serve()
    template = stack(
        parameters=SECRET, a=probe(value={"get_param": "p"}), b=probe(value=ref("a"), fail=True)
    )
    body = {"stack_name": "web", "template": hot(template), "tags": "t"}

    answer = api.http.post("/stacks/preview", json=body)

    shown = got(answer)["stack"]
    a, b = shown["resources"]
    assert (shown["id"], shown["parameters"]["OS::stack_id"]) == ("None", "None")
    assert (shown["description"], shown["tags"]) == ("No description", ["t"])
    assert (a["properties"]["value"], a["required_by"]) == ("******", ["b"])
    assert (b["properties"]["value"], b["properties"]["fail"]) == (None, True)
    assert (b["resource_action"], b["attributes"]) == ("INIT", {"output": None})
    assert b["resource_identity"]["path"] == "/resources/b"
    assert "hunter2" not in answer.text
    assert got(api.http.get("/stacks?show_deleted=true"))["stacks"] == []


def test_an_update_is_previewed_by_what_happens_to_each_resource(serve):
    api = serve()
    path = api.create("web", stack(kept=probe(), edited=probe(), renewed=probe(), old=probe()))
    before, history = resources(api, path), events(api, path)
    template = stack(
        kept=probe(),
        edited=probe(value="x"),
        renewed=probe(update_replace_value="x"),
        new=probe(),
    )

    answer = api.http.put(f"{path}/preview", json={"template": hot(template)})

    assert changed(answer) == {
        "unchanged": ["kept"],
        "updated": ["edited"],
        "replaced": ["renewed"],
        "added": ["new"],
        "deleted": ["old"],
    }
    (deleted,) = answer.json()["resource_changes"]["deleted"]
    assert deleted["physical_resource_id"] == before["old"]["physical_resource_id"]
    assert changed(api.http.patch(f"{path}/preview", json={}))["unchanged"] == list(before)
    assert events(api, path) == history


def test_helper_objects_show_only_through_their_resource(serve):
    api = serve()

    def template(**extra):
        networks = [{"subnet": ref("s"), **extra}]
        server = resource("Nova::Server", image="cirros", flavor="m1.tiny", networks=networks)
        subnet = resource("Neutron::Subnet", network=ref("n"), cidr="10.9.0.0/24")
        return stack(n=net(), s=subnet, vm=server)

    path = api.create("web", template(port_extra_properties={"admin_state_up": True}))
    body = {"template": hot(template(port_extra_properties={"admin_state_up": False}))}

    found = changed(api.http.put(f"{path}/preview", json=body))

    assert (found["unchanged"], found["updated"], found["added"]) == (["n", "s"], ["vm"], [])
    assert {event["resource_name"] for event in events(api, path)} == {"web", "n", "s", "vm"}
