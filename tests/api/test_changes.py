"""Heat's routes take the plan's decisions, and heed protection and drift."""

import json

import pytest

from tests.changes.random_templates import pair
from tests.support.heat_api import delete, got, hot, outputs, refusal, resources, update
from tests.support.templates import attr, files, nested, net, probe, resource, stack

HEADINGS = {
    "keep": "unchanged",
    "update": "updated",
    "replace": "replaced",
    "create": "added",
    "delete": "deleted",
}


def own(api, verb, **body):
    return api.root.post(f"/hotplate/v1/stacks/s/{verb}", json=body)


@pytest.mark.parametrize("seed", [3, 80])
def test_a_preview_has_the_plans_decisions(serve, seed):
    api = serve()
    (old, old_values, old_files), (new, values, given) = pair(seed, "s")
    path = api.create("s", old, parameters=old_values, files=old_files)
    sources = {"template": "t", "files": {"t": json.dumps(hot(new)), **given}, "parameters": values}
    planned = got(own(api, "plan", sources=sources))["plan"]["changes"]
    body = {"template": hot(new), "files": given, "parameters": values}
    previewed = got(api.http.put(f"{path}/preview?show_nested=true", json=body))["resource_changes"]

    assert {
        heading: sorted(one["resource_name"] for one in listed)
        for heading, listed in previewed.items()
    } == {
        heading: sorted(
            one["path"].rpartition("/")[2]
            for one in planned
            if one["action"] == action and "#" not in one["path"]
        )
        for action, heading in HEADINGS.items()
    }
    assert previewed["updated"] + previewed["replaced"]


def test_what_is_protected_is_neither_replaced_nor_deleted(serve):
    api = serve(enable_abandon=True)
    path = api.create("s", stack(db=probe()))
    got(own(api, "protect", path="db"), 204)
    replacing = {"template": hot(stack(db=probe(update_replace_value="x")))}
    for answer in (
        api.http.put(path, json=replacing),
        api.http.delete(path),
        api.http.delete(f"{path}/abandon"),
    ):
        assert refusal(answer)[:2] == (409, "StackProtected")
    got(own(api, "unprotect", path="db"), 204)
    delete(api, path)


def test_converge_makes_again_what_a_plain_update_takes_for_granted(serve):
    api, template = serve(), stack(n=net())
    path = api.create("s", template)
    lost = resources(api, path)["n"]["physical_resource_id"]
    api.call("neutron", "DELETE", "networks", lost)
    update(api, path, template)
    assert resources(api, path)["n"]["physical_resource_id"] == lost
    preview = api.http.put(f"{path}/preview", json={"template": hot(template), "converge": True})
    assert len(got(preview)["resource_changes"]["replaced"]) == 1
    update(api, path, template, converge=True)
    assert api.get("neutron", "networks", resources(api, path)["n"]["physical_resource_id"])


def test_a_guest_still_signals_a_handle_that_has_been_moved(serve):
    api, handle = serve(), resource("Heat::WaitConditionHandle")
    told = {"url": attr("handle", "endpoint"), "token": attr("handle", "token")}
    path = api.create("s", stack(told, handle=handle))
    told = outputs(api.wait(path, "CREATE_COMPLETE"))
    got(own(api, "move", old_path="handle", new_path="kid/renamed"), 204)
    update(api, path, stack(kid=nested("child.yaml")), files=files(child=stack(renamed=handle)))
    got(api.root.post(told["url"], json={"data": "here"}, headers={"X-Auth-Token": told["token"]}))
    inner = resources(api, path)["kid"]["links"][-1]["href"]
    assert "here" in api.http.get(f"{inner}/resources/renamed/metadata").text
