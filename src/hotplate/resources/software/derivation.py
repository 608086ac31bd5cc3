"""The config that a guest is given: the user's, with values for its inputs and a way to answer."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hotplate.resources.heat.configs import UNGROUPED
from hotplate.resources.software.configs import COMPONENT
from hotplate.resources.software.properties import DeploymentProperties, Substitution
from hotplate.sdk import Credential, ResourceError

Script = dict[str, Any]
"""A config with values for its own inputs. It is the same for every action."""


def script_of(source: Mapping[str, Any], props: DeploymentProperties) -> Script:
    values = dict(props.input_values or {})
    inputs = [
        {**one, "value": values.pop(one["name"], one.get("default"))}
        for one in source.get("inputs") or ()
    ]
    inputs += [{"name": name, "type": "String", "value": value} for name, value in values.items()]
    return {
        "name": props.name or source.get("name"),
        "group": source.get("group") or UNGROUPED,
        "config": source.get("config") or "",
        "options": source.get("options") or {},
        "inputs": inputs,
        "outputs": source.get("outputs") or [],
    }


def actions_of(script: Script, props: DeploymentProperties) -> list[str]:
    if script["group"] != COMPONENT:
        return list(props.actions)
    try:
        return [str(action) for step in script["config"]["configs"] for action in step["actions"]]
    except (TypeError, KeyError):
        raise ResourceError(
            "A config of the group 'component' must be a map whose 'configs' each have 'actions'. "
            "OS::Heat::SoftwareComponent makes one."
        ) from None


def values_of(script: Script) -> dict[str, Any]:
    return {one["name"]: one["value"] for one in script["inputs"]}


def replacing_inputs(script: Script) -> list[str]:
    return [one["name"] for one in script["inputs"] if one.get("replace_on_change")]


def for_run(
    script: Script,
    props: DeploymentProperties,
    action: str,
    credential: Credential,
    temp_url: str = "",
) -> dict[str, Any]:
    added = [
        {"name": f"deploy_{name}", "type": "String", "description": meaning, "value": value}
        for name, meaning, value in _facts(props, action, credential, temp_url)
    ]
    config = {**script, "inputs": script["inputs"] + added}
    if isinstance(props, Substitution):
        config["config"] = _substituted(script["config"] or {}, values_of(config), props)
    return config


def _facts(
    props: DeploymentProperties, action: str, credential: Credential, temp_url: str
) -> list[tuple[str, str, str]]:
    facts = [
        ("server_id", "The server that this is for.", props.server),
        ("action", "The action that it runs on.", action),
        ("stack_id", "The deployment's stack, as NAME/ID.", credential.stack),
        ("resource_name", "The deployment's name in that stack.", credential.resource),
        ("signal_transport", "How to answer.", props.signal_transport),
    ]
    if props.signal_transport in ("CFN_SIGNAL", "TEMP_URL_SIGNAL"):
        url, verb = (temp_url, "PUT") if temp_url else (credential.signed_url(), "POST")
        facts += [
            ("signal_id", "The URL to answer at.", url),
            ("signal_verb", "The HTTP method to answer with.", verb),
        ]
    elif props.signal_transport == "HEAT_SIGNAL":
        facts += [
            ("auth_url", "Where to log in before answering.", credential.auth_url),
            ("username", "The name to log in with.", credential.key),
            ("user_id", "The id to log in with.", credential.key),
            ("password", "The password to log in with.", credential.secret),
            ("project_id", "The project to log in to.", credential.project_id),
            ("region_name", "The region to answer in.", credential.region),
        ]
    return facts


def _substituted(data: Any, values: Mapping[str, Any], terms: Substitution) -> Any:
    if isinstance(data, list):
        return [_substituted(item, values, terms) for item in data]
    if not isinstance(data, dict):
        return data
    name = data.get(terms.input_key)
    if len(data) != 1 or not isinstance(name, str):
        return {key: _substituted(item, values, terms) for key, item in data.items()}
    if name not in values and terms.input_values_validate == "STRICT":
        raise ResourceError(f"The config asks for the input {name!r}, which is not provided.")
    return values.get(name)
