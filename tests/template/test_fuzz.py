"""No input raises or hangs. HOTPLATE_TEST_FUZZ=5000 tries so many fresh examples of each kind."""

import codecs
import contextlib
import copy
import json
import os

import pytest
import yaml
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from hotplate.engine.catalog import Catalog
from hotplate.engine.outline import Outline
from hotplate.problems import BadInput
from hotplate.service import readback
from hotplate.template import EvaluationError, compile_stack, gather
from hotplate.template.conversions import TYPES
from hotplate.template.data import is_text
from hotplate.template.versions import DIALECTS
from tests.template.helpers import PSEUDO, Resources

EXAMPLES = int(os.environ.get("HOTPLATE_TEST_FUZZ", "0"))
CATALOG = Catalog()

pytestmark = [pytest.mark.timeout(0)] if EXAMPLES else []
fuzzed = settings(
    max_examples=EXAMPLES or 40,
    derandomize=not EXAMPLES,
    database=None,
    deadline=20_000,
    suppress_health_check=list(HealthCheck),
)

HOT = """\
heat_template_version: wallaby
description: d
parameter_groups: [{label: l, parameters: [a]}]
parameters:
  a: {type: json, default: {a: [1]}, hidden: true, constraints: [length: {min: 0}]}
  b:
    type: string
    default: a
    constraints: [allowed_pattern: a*, allowed_values: [a, ""], custom_constraint: dns_name]
  n: {type: number, default: 2, constraints: [range: {max: 9}, modulo: {step: 2, offset: 0}]}
  l: {type: comma_delimited_list, default: "a,b", constraints: [allowed_values: [a, b]]}
conditions: {c: {equals: [{get_param: b}, a]}, d: {or: [c, {not: c}]}}
resources:
  a: &value {type: OS::Heat::Value, properties: {value: {get_file: f}}, condition: d}
  b:
    <<: *value
    depends_on: [a]
    deletion_policy: Retain
    metadata: {m: {if: [c, {get_attr: [a, value]}]}}
  group:
    type: OS::Heat::ResourceGroup
    update_policy: {rolling_update: {max_batch_size: 1}}
    properties: {count: {get_param: n}, resource_def: {type: My::T, properties: {p: a}}}
  inner: {type: OS::Heat::Stack, properties: {template: {get_file: x.yaml}, parameters: {p: a}}}
outputs:
  o: {description: d, value: {get_attr: [group, o]}, condition: c}
"""
CFN = """\
AWSTemplateFormatVersion: 2010-09-09
Mappings: {M: {a: {b: c}}}
Parameters:
  p: {Type: String, Default: a, NoEcho: true, MinLength: 1, AllowedValues: [a], AllowedPattern: a}
  q: {Type: Number, Default: 1, MaxValue: 2, ConstraintDescription: d}
Conditions: {c: {Fn::Equals: [{Ref: q}, 1]}}
Resources:
  a: {Type: OS::Heat::Value, Properties: {value: {Fn::FindInMap: [M, a, b]}}, Condition: c}
  b: {Type: OS::Heat::None, DependsOn: a, Metadata: {m: {Fn::If: [c, {Ref: a}, b]}}}
Outputs: {o: {Value: {Fn::GetAtt: [a, value]}}}
"""
ENVIRONMENT = """\
parameters: {a: {b: [2]}, l: [a]}
parameter_defaults: {p: a}
parameter_merge_strategies: {a: deep_merge, l: merge}
encrypted_param_names: [b]
resource_registry:
  base_url: .
  My::T: x.yaml
  My::Old*: OS::Heat::*
  resources: {"g*": {hooks: [pre-create], restricted_actions: replace, "0": {A: B}}}
"""
FILES = {"t.yaml": HOT, "x.yaml": CFN, "e.yaml": ENVIRONMENT, "f": "text"}
DOCUMENTS = {
    name: json.loads(json.dumps(yaml.safe_load(text), default=str))
    for name, text in FILES.items()
    if name != "f"
}

VERSIONS = [version for dialect in DIALECTS.values() for version in dialect.values()]
FUNCTIONS = {
    name: function
    for version in VERSIONS
    for name, function in {**version.functions, **version.condition_functions}.items()
}
WORDS = [
    *("a", "b", "c", "l", "n", "p", "f", "", "0", "a,b", "{}", "a/b", "*", "(", "\0", "é", "²"),
    *("string", "json", "number", "boolean", "comma_delimited_list", "merge", "deep_merge"),
    *("md5", "t.yaml", "x.yaml", "My::T", "OS::Heat::Stack", "value", "metadata", "http://["),
    *("$.data", "$.data.a[0]", "[$.data].toDict($)", "1.0 / 0", ".member.0.a=b", "9" * 5000),
    *("\ud800", '"\\ud800"'),
]
KEYS = """type default hidden constraints range length modulo allowed_values allowed_pattern min
    step properties metadata depends_on condition external_id value keys values parameters
    resources hooks Type Default Properties heat_template_version AWSTemplateFormatVersion"""
NUMBERS = [0, 1, -1, 1.5, 2.0, 10**30, 10**400, 1e308, float("inf"), float("nan")]
NUMBER = st.sampled_from(NUMBERS)
SCALARS = st.sampled_from([*WORDS, *NUMBERS, None, True, False])
NAMES = st.sampled_from([*KEYS.split(), *WORDS])
FETCHED = st.sampled_from([{"get_attr": ["a", "value"]}, *({"get_param": n} for n in "abln")])


def calls(inner):
    """Mostly in the right shape, or few would get as far as the function."""

    def arguments(function):
        if function.keys or function.optional_keys:
            optional = dict.fromkeys(function.optional_keys, inner)
            return st.fixed_dictionaries(dict.fromkeys(function.keys, inner), optional=optional)
        least, most = function.items or (0, 3)
        return st.lists(inner, min_size=least, max_size=most or 3) | inner

    shapes = {name: arguments(function) for name, function in sorted(FUNCTIONS.items())}
    return st.one_of([st.fixed_dictionaries({name: shape}) for name, shape in shapes.items()])


def collections(inner):
    return st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3)


PLAIN = st.recursive(SCALARS, collections, max_leaves=6)
CALLS = calls(st.sampled_from([PLAIN, PLAIN, FETCHED, calls(PLAIN)]).flatmap(lambda one: one))
SYNTAX = [
    *(b"\t", b"\r", b"\n", b" ", b"\0", b"\xff", b"\xc2\x85", b"\xe2\x80\xa8", b"---\n", b"- "),
    *(b"[", b"]", b"{", b"}", b'"', b"'", b": ", b"? ", b"|", b"#", b"%", b"<<: ", b"~", b"="),
    *(b"&value ", b"*value", b"!!int ", b"!!float ", b"!!bool ", b"!!map ", b"!!str ", b"! "),
    *(b'"\\ud800"', b'"\\U00110000"', b"0x_", b"0b", b"1:2:3.", b".nan", b"2001-13-45", b"1e999"),
    *(b"!%ff ", b"%TAG ! %", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF32_BE),
]


def places(data, path=()):
    yield path
    if isinstance(data, dict | list):
        for step in data if isinstance(data, dict) else range(len(data)):
            yield from places(data[step], (*path, step))


PLACES = [(name, *path) for name, document in DOCUMENTS.items() for path in places(document)]


def read_in_every_way(files, parameters=None, attribute=None):
    """Return the problems."""
    disk = {**FILES, **files}

    def read(key):
        if key not in disk:
            raise FileNotFoundError(2, "No such file or directory")
        return disk[key] if isinstance(disk[key], bytes) else disk[key].encode()

    try:
        sources = gather("t.yaml", ["e.yaml", "e.yaml"], parameters or {}, read)
    except BadInput as error:
        return error.problems
    for require_values in (False, True):
        blueprint = compile_stack(sources, pseudo=PSEUDO, require_values=require_values)
        problems = Outline(blueprint, CATALOG).problems()
        assert all(problem.position or problem.kind for problem in problems)
        "\n".join(map(str, problems)).encode()
    scope = Resources(**{name: {"value": attribute} for name in blueprint.resources})
    for resource in blueprint.resources.values():
        assert resource.depends_on <= blueprint.resources.keys()
        with contextlib.suppress(EvaluationError):
            resource.properties(scope)
    for output in blueprint.outputs.values():
        with contextlib.suppress(EvaluationError):
            output.value.evaluate(scope)
    if not any(problem.severity == "error" for problem in problems):  # It would be stored.
        for reading in (readback.template_of, readback.files_of, readback.environment_of):
            json.dumps(reading(sources, masked=True), ensure_ascii=False).encode()
    return problems


def test_what_is_mutated_is_valid():
    assert read_in_every_way({}) == []
    assert read_in_every_way({name: json.dumps(data) for name, data in DOCUMENTS.items()}) == []


@fuzzed
@given(
    name=st.sampled_from(sorted(FILES)),
    as_json=st.booleans(),
    edits=st.lists(
        st.tuples(st.integers(0, 999), st.integers(0, 9), st.sampled_from(SYNTAX) | st.binary()),
        min_size=1,
        max_size=3,
    ),
)
def test_damaged_bytes(name, as_json, edits):
    content = (json.dumps(DOCUMENTS.get(name)) if as_json else FILES[name]).encode()
    for thousandths, cut, inserted in edits:
        at = len(content) * thousandths // 1000
        content = content[:at] + inserted + content[at + cut :]
    read_in_every_way({name: content})


@fuzzed
@given(
    edits=st.lists(
        st.tuples(st.sampled_from(PLACES), st.none() | NAMES, PLAIN | CALLS), min_size=1, max_size=3
    ),
    indent=st.sampled_from([None, 1]),
)
def test_anything_anywhere(edits, indent):
    documents = copy.deepcopy(DOCUMENTS)
    for (*path, last), other_key, data in edits:
        with contextlib.suppress(LookupError, TypeError):  # An earlier edit took its place.
            holder = documents
            for step in path:
                holder = holder[step]
            holder[other_key or last] = copy.deepcopy(data)
    read_in_every_way({name: json.dumps(data, indent=indent) for name, data in documents.items()})


@fuzzed
@given(version=st.sampled_from(["2013-05-23", "wallaby", None]), call=CALLS, attribute=PLAIN)
def test_any_call(version, call, attribute):
    resources = {name: {"type": "OS::Heat::None"} for name in "ab"}
    resources["b"]["properties"] = {"x": call}
    template = {
        "heat_template_version": version,
        "parameters": DOCUMENTS["t.yaml"]["parameters"],
        "resources": resources,
        "outputs": {"o": {"value": call}},
    }
    if version == "wallaby":
        template["conditions"] = {"a": True, "c": call}
    elif version is None:
        template = {**DOCUMENTS["x.yaml"], "Outputs": {"o": {"Value": call}}}
    read_in_every_way({"t.yaml": json.dumps(template), "e.yaml": ""}, attribute=attribute)


@fuzzed
@given(st.dictionaries(st.sampled_from("abnlz"), PLAIN | st.text() | PLAIN.map(json.dumps)))
def test_any_parameters(parameters):
    assume(is_text(json.dumps(parameters, ensure_ascii=False)))  # No front end lets that in.
    read_in_every_way({}, parameters)


@fuzzed
@given(
    kind=st.sampled_from(sorted(TYPES)),
    constraint=st.sampled_from(["range", "length", "modulo", "allowed_values", "allowed_pattern"]),
    default=PLAIN | NUMBER,
    one=NUMBER | PLAIN,
    other=NUMBER | PLAIN,
)
def test_any_constraint(kind, constraint, default, one, other):
    shapes = {"modulo": {"step": one, "offset": other}, "allowed_values": [one, other]}
    shape = (shapes | {"allowed_pattern": one}).get(constraint, {"min": one, "max": other})
    declaration = {"type": kind, "default": default, "constraints": [{constraint: shape}]}
    template = {"heat_template_version": "wallaby", "parameters": {"p": declaration}}
    read_in_every_way({"t.yaml": json.dumps(template), "e.yaml": ""})
