"""The cases that are put to both Heat and Hotplate, and Heat's recorded answers.

A case is a stack with one output, `result`. It may have:

    value         the output's expression; by default parameter `p`, or an attribute of resource `r`
    version       `wallaby` by default. `aws` and `cfn` are the two of CloudFormation's dialect
    parameter     the declaration of `p`, and `given`, its value in the request
    resource      the definition of `r`
    Value, ...    the properties of `r`, under the short name of an OS::Heat type
    parameters, conditions, resources, parameter_groups
                  those sections
    sections      further sections, by their names in the template
    output        further keys of the output
    text          the whole template, for cases about reading it
    environments  a list of them, and `files`, a map
    differs       where Hotplate differs on purpose: `because`, and the `answer` that it gives

An answer is {"value": ...}, REFUSED, OUTPUT_FAILED or HUNG.
"""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import yaml

HERE = Path(__file__).parent
REFUSED = "refused"  # The stack was not created, or failed.
OUTPUT_FAILED = "output failed"  # The stack was created, but its output has an error.
HUNG = "hung"  # The stack stayed in progress.

_ATTRIBUTES = {
    "Value": "value",
    "TestResource": "output",
    "RandomString": "value",
    "SoftwareConfig": "config",
}
_SECTIONS = ("parameters", "conditions", "resources", "parameter_groups")
_KEYS = {"value", "version", "parameter", "given", "resource", "output", "text", "differs"}
_KEYS |= {"environments", "files", "sections", *_SECTIONS, *_ATTRIBUTES}
_CFN_VERSIONS = {
    "aws": {"AWSTemplateFormatVersion": "2010-09-09"},
    "cfn": {"HeatTemplateFormatVersion": "2012-12-12"},
}


def template_with(version, values):
    """Return a template that has only outputs."""
    spell = str.capitalize if version in _CFN_VERSIONS else str
    outputs = {name: {spell("value"): value} for name, value in values.items()}
    return json.dumps(_heading(version) | {spell("outputs"): outputs})


def _heading(version):
    return dict(_CFN_VERSIONS.get(version, {"heat_template_version": version}))


@dataclass(frozen=True)
class Case:
    topic: str
    name: str
    fields: dict

    @property
    def version(self):
        return str(self.fields.get("version", "wallaby"))

    @property
    def template(self):
        fields = self.fields
        if "text" in fields:
            return fields["text"]
        spell, get_param, get_attr = str, "get_param", "get_attr"
        if self.version in _CFN_VERSIONS:
            spell, get_param, get_attr = str.capitalize, "Ref", "Fn::GetAtt"
        template = _heading(self.version) | fields.get("sections", {})
        template |= {spell(section): fields[section] for section in _SECTIONS if section in fields}
        value, resource = {get_param: "p"}, fields.get("resource")
        if "parameter" in fields:
            template[spell("parameters")] = {
                **fields.get("parameters", {}),
                "p": fields["parameter"],
            }
        if resource is not None:
            value = {get_attr: ["r", "value"]}
        for short in fields.keys() & _ATTRIBUTES:
            resource = {spell("type"): f"OS::Heat::{short}", spell("properties"): fields[short]}
            value = {get_attr: ["r", _ATTRIBUTES[short]]}
        if resource is not None:
            template[spell("resources")] = {**fields.get("resources", {}), "r": resource}
        output = {spell("value"): fields.get("value", value), **fields.get("output", {})}
        return json.dumps(template | {spell("outputs"): {"result": output}}, indent=1)

    @property
    def parameters(self):
        return {"p": self.fields["given"]} if "given" in self.fields else {}

    @property
    def environments(self):
        listed = self.fields.get("environments", [])
        return {f"env{number}.yaml": json.dumps(content) for number, content in enumerate(listed)}

    @property
    def files(self):
        return self.fields.get("files", {}) | self.environments

    @property
    def fingerprint(self):
        """Tells when a case has changed since its answer was recorded."""
        request = json.dumps([self.template, self.parameters, self.files])
        return hashlib.sha256(request.encode()).hexdigest()[:8]


def load_cases():
    cases = []
    for path in sorted((HERE / "cases").glob("*.yaml")):
        for name, fields in yaml.load(path.read_text("utf-8"), yaml.CSafeLoader).items():
            assert fields.keys() <= _KEYS, f"{name}: {fields.keys() - _KEYS}"
            cases.append(Case(path.stem, name, fields))
    return cases


def load_answers():
    """Return Heat's answers by topic, name and fingerprint."""
    return {
        (path.stem, name, fingerprint): answer
        for path in (HERE / "answers").glob("*.json")
        for name, (fingerprint, answer) in json.loads(path.read_text("utf-8")).items()
    }


def key_of(case):
    return case.topic, case.name, case.fingerprint


def save_answers(cases, answers):
    for topic in {case.topic for case in cases}:
        lines = [
            f"{json.dumps(case.name)}: {json.dumps([case.fingerprint, answers[key_of(case)]])}"
            for case in cases
            if case.topic == topic and key_of(case) in answers
        ]
        (HERE / "answers" / f"{topic}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
