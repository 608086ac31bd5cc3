"""Software configs and deployments."""

import pytest

from hotplate.problems import NotFound
from hotplate.records import Tenant
from hotplate.service.software import Software
from tests.support.templates import ref, resource, stack


@pytest.fixture
def api(serve):
    return serve(cloud=None)


def made(http, kind, **body):
    answer = http.post(f"/software_{kind}s", json=body)
    assert answer.status_code == 200, answer.text
    return answer.json()[f"software_{kind}"]


def listed(http, kind, **query):
    found = http.get(f"/software_{kind}s", params=query).json()[f"software_{kind}s"]
    return [one["id"] for one in found]


def config_of(api, path):
    return api.http.get(path).json()["stack"]["outputs"][0]["output_value"]


def test_a_config_is_kept_in_its_normal_form(api):
    inputs = [{"name": "n", "type": "Number", "default": "3"}, {"name": "v", "value": None}]
    config = made(api.http, "config", config={"a": 1}, inputs=inputs, outputs=[{"name": "o"}], x=1)
    assert config == {
        "id": config["id"],
        "creation_time": config["creation_time"],
        "name": None,
        "group": None,
        "config": {"a": 1},
        "options": {},
        "inputs": [
            {"name": "n", "type": "Number", "default": 3},
            {"name": "v", "type": "String", "value": None},
        ],
        "outputs": [{"name": "o", "type": "String", "error_output": False}],
    }
    path = f"/software_configs/{config['id']}"
    assert api.http.get(path).json() == {"software_config": config}
    assert api.http.delete(path).status_code == 204
    assert api.http.get(path).status_code == api.http.delete(path).status_code == 404


def test_configs_are_paged_from_the_newest(api):
    first, second, third = (made(api.http, "config")["id"] for _ in range(3))
    assert listed(api.http, "config", limit=2) == [third, second]
    assert listed(api.http, "config", marker=second) == [first]
    assert listed(api.http, "config", limit=0) == []


def test_a_deployments_life(api):
    late, early = (made(api.http, "config", name=name) for name in ("20-late", "10-early"))
    one = made(api.http, "deployment", server_id="vm", config_id=late["id"], action="CREATE")
    two = made(api.http, "deployment", server_id="vm", config_id=early["id"])
    made(api.http, "deployment", server_id="other", config_id=early["id"])
    assert listed(api.http, "deployment", server_id="vm") == [one["id"], two["id"]]
    assert api.http.get("/software_deployments/metadata/vm").json() == {"metadata": [early, late]}

    path, change = (
        f"/software_deployments/{one['id']}",
        {"status": "DONE", "output_values": {"o": 1}},
    )
    updated = api.http.put(path, json={**change, "action": ""}).json()["software_deployment"]
    assert api.http.get(path).json() == {"software_deployment": updated}
    assert updated.pop("updated_time") >= one["creation_time"]
    assert updated == one | change

    refused = api.http.delete(f"/software_configs/{late['id']}")
    assert (refused.status_code, refused.json()["error"]["type"]) == (
        400,
        "InvalidRestrictedAction",
    )
    assert api.http.delete(path).status_code == 204
    assert api.http.delete(f"/software_configs/{late['id']}").status_code == 204


def test_a_stacks_config_shows_and_outlasts_its_deployments(api):
    config = resource("Heat::SoftwareConfig", config="echo", group="script")
    path = api.create("s", stack({"id": ref("c")}, c=config))
    config_id = config_of(api, path)
    assert listed(api.http, "config") == [config_id]
    deployment = made(api.http, "deployment", server_id="vm", config_id=config_id)
    api.http.delete(path)
    assert "as it is referenced" in api.wait(path, "DELETE_FAILED")["stack_status_reason"]
    assert (
        api.http.get("/software_deployments/metadata/vm").json()["metadata"][0]["config"] == "echo"
    )
    api.http.delete(f"/software_deployments/{deployment['id']}")
    api.http.delete(path)
    api.wait(path, "DELETE_COMPLETE")
    assert listed(api.http, "config") == []


def test_another_project_can_neither_see_nor_use_them(api):
    other = api.client("other")
    config = made(api.http, "config", config="private words")["id"]
    deployment = made(api.http, "deployment", server_id="vm", config_id=config)["id"]
    own = made(other, "deployment", server_id="x", config_id=made(other, "config")["id"])["id"]
    assert config not in listed(other, "config")
    assert listed(other, "deployment") == [own]
    assert other.get("/software_deployments/metadata/vm").json() == {"metadata": []}
    for method, path, body in [
        ("GET", f"/software_configs/{config}", None),
        ("DELETE", f"/software_configs/{config}", None),
        ("GET", f"/software_deployments/{deployment}", None),
        ("PUT", f"/software_deployments/{deployment}", {}),
        ("DELETE", f"/software_deployments/{deployment}", None),
        ("POST", "/software_deployments", {"server_id": "x", "config_id": config}),
        ("PUT", f"/software_deployments/{own}", {"config_id": config}),
    ]:
        assert other.request(method, path, json=body).status_code == 404, (method, path)

    mime = resource("Heat::MultipartMime", parts=[{"config": config}])
    template = stack({"text": {"get_attr": ["m", "config"]}}, m=mime)
    assert "private words" in config_of(api, api.create("s", template))
    theirs = other.get(api.create("s", template, client=other)).json()["stack"]
    assert config in theirs["outputs"][0]["output_value"]  # As text, not as a config.


def test_bad_bodies_are_refused_with_their_cause(api):
    good = {"server_id": "vm", "config_id": made(api.http, "config")["id"]}
    for kind, body, words in [
        ("config", {"name": {}}, "'name' must be a string"),
        ("config", {"name": "x" * 256}, "at most 255 long"),
        ("config", {"inputs": "x"}, "'inputs' must be a list"),
        ("config", {"inputs": [None]}, "cannot hold a null"),
        ("config", {"inputs": [{}]}, "'inputs[0].name' is required"),
        (
            "config",
            {"inputs": [{"name": "n", "type": "Number", "default": "x"}]},
            "not of the type",
        ),
        ("config", {"outputs": [1]}, "'outputs[0]' must be a map"),
        ("deployment", {"config_id": good["config_id"]}, "needs a 'server_id'"),
        ("deployment", good | {"input_values": []}, "'input_values' must be a map"),
        ("deployment", good | {"stack_user_project_id": "p"}, "no stack user projects"),
    ]:
        answer = api.http.post(f"/software_{kind}s", json=body)
        assert answer.status_code == 400, body
        assert words in answer.json()["error"]["message"]


def test_an_administrator_reaches_other_projects_only_by_id_or_on_request(api):
    def as_tenant(*arguments, **options):
        return Software(api.server.runtime, Tenant(*arguments, **options))

    admin = as_tenant("admin", frozenset({"admin"}), is_admin=True)
    theirs = made(api.http, "config")["id"]
    local = api.run(as_tenant().create_config({})).id
    assert api.run(admin.configs(None, None)) == []
    assert api.run(admin.configs(None, None, of_all_projects=True)) == [
        api.run(admin.config(theirs))
    ]
    for refused in (
        admin.config(local),
        admin.create_deployment({"server_id": "vm", "config_id": theirs}),
    ):
        with pytest.raises(NotFound):
            api.run(refused)
