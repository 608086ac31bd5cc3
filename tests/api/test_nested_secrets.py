"""A hidden parameter stays hidden, whichever way it goes into a nested stack."""

import json

from tests.support.groups import group, scaling_group
from tests.support.heat_api import events, got, hot, refusal, resources
from tests.support.templates import files, nested, net, param, ref, resource, stack, value

SECRET, HIDDEN = "hunter2", param("p")
DECLARED = {"p": {"type": "string", "hidden": True}}
INNER = stack(
    {"o": param("q")},
    {"q": {"type": "string"}, "j": {"type": "json", "default": {}}},
    v=value(param("q")) | {"metadata": {"m": param("q")}},
    f=value(1) | {"metadata": {"resource_facade": "metadata"}},
    n=net(name=param("q")),
)


def written_into(template):
    """A nested stack whose own text has the secret in place of XX."""
    text = json.dumps(hot(template), indent=1)
    return resource(
        "Heat::Stack", template={"str_replace": {"template": text, "params": {"XX": HIDDEN}}}
    )


def test_no_page_of_the_tree_shows_it(serve):
    tagged = {"metadata": {"y": HIDDEN}}
    indexed = nested("inner.yaml", q={"list_join": ["", [HIDDEN, "%index%"]]})
    in_text = stack(
        parameters={"d": {"type": "string", "default": "XX"}},
        v=value("XX") | {"metadata": {"m": "XX"}},
        n=net(policy="Delete"),
    )
    template = stack(
        parameters=DECLARED,
        provider=nested("inner.yaml", q=HIDDEN, j={"a": HIDDEN}) | tagged,
        templates=group(1, indexed | tagged),
        values=group(1, value(HIDDEN) | tagged),
        scaling=scaling_group(nested("inner.yaml", q=HIDDEN)),
        chain=resource(
            "Heat::ResourceChain", resources=["inner.yaml"], resource_properties={"q": HIDDEN}
        ),
        remote=resource(
            "Heat::Stack", template={"get_file": "inner.yaml"}, parameters={"q": HIDDEN}
        ),
        in_text=written_into(in_text | {"description": "XX"}),
        box=resource("Heat::DeployedServer"),
        jobs=resource(
            "Heat::SoftwareDeploymentGroup",
            servers={"a": ref("box")},
            input_values={"k": HIDDEN},
            signal_transport="NO_SIGNAL",
        ),
    )
    api = serve()
    root = api.create("root", template, files=files(inner=INNER), parameters={"p": SECRET})

    urls = ["/stacks/detail?show_nested=true", f"{root}/export"]
    urls += [f"{root}/{page}?nested_depth=5" for page in ("events", "resources")]
    for shown in got(api.http.get("/stacks?show_nested=true"))["stacks"]:
        path = f"/stacks/{shown['stack_name']}/{shown['id']}"
        if path != root:
            pages = ("template", "environment", "files", "export", "outputs", "events", "resources")
            urls += [f"{path}?resolve_outputs=false", *(f"{path}/{page}" for page in pages)]
            urls += [f"{path}/resources/{name}/metadata" for name in resources(api, path)]
            urls += [event["links"][0]["href"] for event in events(api, path)]
    answers = [
        *map(api.http.get, urls),
        api.http.patch(f"{root}/preview?show_nested=true", json={}),
    ]
    assert [str(one.url) for one in answers if SECRET in one.text or not one.is_success] == []


def test_a_mistake_beside_it_in_a_made_up_template_does_not_quote_it(serve):
    template = stack(parameters=DECLARED, a=written_into(stack(n=net(shared="XX"))))
    body = {"stack_name": "root", "template": hot(template), "parameters": {"p": SECRET}}
    answer = serve().http.post("/stacks", json=body)
    assert "'shared' must be" in refusal(answer)[2]
    assert SECRET not in answer.text
