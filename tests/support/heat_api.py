"""Short ways to call Heat's API, and to read its answers."""


def hot(template):
    return {"heat_template_version": "wallaby", **template}


def got(answer, status=200):
    """Return the JSON of an answer that has the status."""
    assert answer.status_code == status, answer.text
    return answer.json() if answer.content else None


def refusal(answer):
    """Return an error's status, type and message."""
    assert answer.status_code >= 400, answer.text
    document = answer.json()
    assert document["code"] == answer.status_code
    return answer.status_code, document["error"]["type"], document["error"]["message"]


def update(api, path, template, *, until="UPDATE_COMPLETE", **body):
    got(api.http.put(path, json={"template": hot(template), **body}), 202)
    return api.wait(path, until)


def patch(api, path, **body):
    got(api.http.patch(path, json=body), 202)
    return api.wait(path, "UPDATE_COMPLETE")


def delete(api, path):
    got(api.http.delete(path), 204)
    return api.wait(path, "DELETE_COMPLETE")


def resources(api, path, query=""):
    listed = got(api.http.get(f"{path}/resources?{query}"))["resources"]
    return {resource["resource_name"]: resource for resource in listed}


def events(api, path, query="sort_dir=asc"):
    return got(api.http.get(f"{path}/events?{query}"))["events"]


def story(listed):
    return [f"{event['resource_name']} {event['resource_status']}" for event in listed]


def outputs(stack):
    return {output["output_key"]: output["output_value"] for output in stack["outputs"]}


def hooks(**by_resource):
    """Return an environment that sets hooks."""
    resources = {name: {"hooks": names} for name, names in by_resource.items()}
    return {"resource_registry": {"resources": resources}}
