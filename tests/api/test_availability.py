"""Types whose service the cloud lacks, and Heat's types that Hotplate lacks."""

import contextlib

import pytest

from hotplate.sandbox import Sandbox
from hotplate.service.home import Home
from tests.support.templates import resource, stack

pytestmark = pytest.mark.stores("sqlite")


@pytest.fixture
def http(serve, tmp_path):
    (tmp_path / "home").mkdir(mode=0o700)
    with contextlib.closing(Sandbox(Home(tmp_path / "home", None).sandbox)) as box:
        box.configure(without=["swift", "trunk"])
    return serve().http


def body(definition):
    return {
        "stack_name": "s",
        "template": {"heat_template_version": "wallaby", **stack(r=definition)},
    }


def test_a_missing_service_or_extension_is_reported_as_heat_does(http):
    no_swift = "Service swift is not available for resource type {}, reason: swift object-store"
    cases = [
        (resource("Swift::Container"), no_swift),
        (resource("Heat::WaitConditionHandle", signal_transport="TEMP_URL_SIGNAL"), no_swift),
        (
            resource("Neutron::Trunk", port="parent"),
            "Service neutron is not available for resource type {}, "
            "reason: Required extension trunk",
        ),
    ]
    for definition, words in cases:
        for route in ("/validate", "/stacks/preview", "/stacks"):
            answer = http.post(route, json=body(definition))
            error = answer.json()["error"]
            assert (answer.status_code, error["type"]) == (400, "ResourceTypeUnavailable")
            assert error["message"].startswith("HEAT-E99001 " + words.format(definition["type"]))
        assert http.post("/validate?ignore_errors=99001", json=body(definition)).status_code == 200
    listed = http.get("/resource_types").json()["resource_types"]
    assert {"OS::Swift::Container", "OS::Neutron::Trunk", "OS::Neutron::Net"} & {*listed} == {
        "OS::Neutron::Net"
    }
    assert http.get("/resource_types/OS::Neutron::Trunk").status_code == 400

    wrong = body(resource("Swift::Container", nmae="a"))
    assert "Unknown property" in http.post("/validate?ignore_errors=99001", json=wrong).text
    unbuilt = http.post("/validate?ignore_errors=99001", json=body(resource("Manila::Share")))
    assert "does not implement Heat's resource type 'OS::Manila::Share'" in unbuilt.text
