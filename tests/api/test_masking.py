from tests.support.heat_api import events, got, hot, update
from tests.support.templates import attr, net, probe, resource, stack

SECRET = "hunter2"


def test_secrets_show_only_in_declared_outputs_and_attributes(serve):
    api = serve()
    hidden = {"get_param": "p"}
    working = {
        "parameters": {"p": {"type": "string", "hidden": True}},
        "outputs": {"random": attr("r", "value")},
        "r": resource("Heat::RandomString"),
        "n": net(name=hidden),
        "a": {**probe(value=attr("r", "value")), "metadata": {"k": hidden}},
    }
    failing = stack(**working, b=probe(value=hidden, fail=True))
    given = {"parameters": {"p": SECRET}}
    path = api.create("web", stack(**working), **given)
    random = got(api.http.get(f"{path}/outputs/random"))["output"]["output_value"]
    got(api.http.post(f"{path}/snapshots"))
    api.wait(path, "SNAPSHOT_COMPLETE")
    update(api, path, failing, until="UPDATE_FAILED", **given)

    parts = ("resources", "resources/a/metadata", "events", "outputs", "export", "snapshots")
    urls = ["/stacks", "/stacks/detail", f"{path}?resolve_outputs=false"]
    urls += [f"{path}/{part}" for part in parts]
    urls += [event["links"][0]["href"] for event in events(api, path)]
    answers = [api.http.get(url) for url in urls]
    answers.append(api.http.patch(f"{path}/preview", json={}))
    answers.append(api.http.put(f"{path}/preview", json={"template": hot(stack())}))

    for answer in answers:
        assert got(answer) and SECRET not in answer.text and random not in answer.text, answer.url
    attributes = api.http.get(f"{path}/resources?with_detail=true").text
    assert SECRET in attributes and random in attributes
