"""`hotplate schema`."""

import json

import jsonschema
import pytest
import yaml

from tests.catalogue.entries import entries
from tests.support.command import Shell
from tests.support.templates import EXAMPLE, param, resource, stack


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    schema = json.loads(Shell(tmp_path_factory.mktemp("schema")).run_here("schema").stdout)
    validator = jsonschema.Draft7Validator(schema)
    return lambda template: list(
        validator.iter_errors({"heat_template_version": "wallaby", **template})
    )


def test_it_takes_the_example_and_a_resource_of_every_type(errors):
    assert errors(yaml.load(EXAMPLE.read_text(), yaml.BaseLoader)) == []
    for name, entry in entries().items():
        assert errors(stack(x={"type": name, "properties": entry.get("properties")})) == [], name
    assert errors(stack(x=resource("Cinder::Volume", size=param("n")), y={"type": "a.yaml"})) == []


@pytest.mark.parametrize(
    "wrong",
    [
        resource("Cinder::Volume", sise=1),
        resource("Cinder::Volume", size=0),
        resource("Cinder::Volume", size={"get_parm": "n"}),
        resource("Nova::ServerGroup", policies=["apart"]),
        resource("Nova::Server", image="cirros"),
        resource("Nova::Server", flavor="a", networks=[{"netwrok": "a"}]),
        {"type": "OS::Heat::None", "depends": "a"},
    ],
)
def test_it_marks_mistakes(errors, wrong):
    assert errors(stack(x=wrong))
