"""Short ways to write templates as data."""

import json
import textwrap
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "web.yaml"


def stack(outputs=None, parameters=None, **resources):
    return {
        "parameters": parameters or {},
        "resources": {name: definition for name, definition in resources.items() if definition},
        "outputs": {name: {"value": value} for name, value in (outputs or {}).items()},
    }


def resource(type_name, *, after=(), policy=None, **properties):
    given = {name: data for name, data in properties.items() if data is not None}
    definition = {"type": f"OS::{type_name}", "properties": given, "depends_on": list(after)}
    return {**definition, "deletion_policy": policy} if policy else definition


def probe(**properties):
    return resource("Heat::TestResource", **properties)


def value(content, **more):
    return resource("Heat::Value", value=content, **more)


def net(**properties):
    return resource("Neutron::Net", **properties)


def cfn(**sections):
    return {"AWSTemplateFormatVersion": "2010-09-09", **sections}


def ref(name):
    return {"get_resource": name}


def attr(*path):
    return {"get_attr": list(path)}


def nested(file, *, after=(), policy=None, **properties):
    return {**resource("", after=after, policy=policy, **properties), "type": file}


def param(name):
    return {"get_param": name}


def files(**templates):
    """Name each template NAME.yaml. A text stays as it is, and so keeps its lines."""
    return {
        f"{name}.yaml": "heat_template_version: wallaby\n" + textwrap.dedent(template).lstrip("\n")
        if isinstance(template, str)
        else json.dumps({"heat_template_version": "wallaby", **template})
        for name, template in templates.items()
    }
