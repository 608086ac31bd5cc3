"""What each version of the template language has. Another dialect is another `Version`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from hotplate.problems import closest
from hotplate.template import cfn
from hotplate.template.functions import logic, lookups, query, structures, text
from hotplate.template.functions.base import Function
from hotplate.template.mistakes import Mistake
from hotplate.template.nodes import Node
from hotplate.template.report import Report


@dataclass(frozen=True)
class Version:
    name: str
    sections: tuple[str, ...]
    parameter_keys: tuple[str, ...]
    constraints: tuple[str, ...]  # Of several in one item, the first of these counts.
    resource_keys: tuple[str, ...]
    output_keys: tuple[str, ...]
    deletion_policies: tuple[str, ...]
    functions: Mapping[str, Function]
    condition_functions: Mapping[str, Function] = field(default_factory=dict)
    removed_functions: frozenset[str] = frozenset()  # Refused, where other names are just data.
    ignores_resource_keys: bool = False  # Those that it lacks, where others refuse them.
    warns_of_unknown_calls: bool = False  # Amazon's later functions look as if they would work.
    spellings: Mapping[str, str] = field(default_factory=dict)  # Where they are not HOT's.

    def spell(self, key: str) -> str:
        return self.spellings.get(key, key)


def _next(
    earlier: Version, name: str, functions: Mapping[str, Function], removed: tuple[str, ...] = ()
) -> Version:
    kept = {key: function for key, function in earlier.functions.items() if key not in removed}
    return replace(
        earlier,
        name=name,
        functions={**kept, **functions},
        removed_functions=earlier.removed_functions | set(removed),
    )


_FROM_CFN = {
    "Fn::Base64": text.FN_BASE64,
    "Fn::GetAZs": lookups.FN_GET_AZS,
    "Fn::Join": text.JOIN_STRINGS,
    "Fn::MemberListToMap": structures.FN_MEMBER_LIST_TO_MAP,
    "Fn::Replace": text.FN_REPLACE,
    "Fn::ResourceFacade": lookups.FN_RESOURCE_FACADE,
    "Fn::Split": text.FN_SPLIT,
    "Ref": lookups.REF,
}
_ICEHOUSE = Version(
    name="2013-05-23",
    sections=(
        "heat_template_version",
        "description",
        "parameter_groups",
        "parameters",
        "resources",
        "outputs",
    ),
    parameter_keys=(
        "type",
        "label",
        "description",
        "default",
        "hidden",
        "constraints",
        "immutable",
    ),
    constraints=("range", "length", "allowed_values", "allowed_pattern", "custom_constraint"),
    resource_keys=(
        "type",
        "properties",
        "metadata",
        "depends_on",
        "deletion_policy",
        "update_policy",
        "description",
    ),
    output_keys=("description", "value"),
    deletion_policies=("Delete", "Retain", "Snapshot"),
    functions={
        **_FROM_CFN,
        "Fn::Select": structures.FN_SELECT,
        "get_attr": lookups.GET_ATTR,
        "get_file": lookups.GET_FILE,
        "get_param": lookups.GET_PARAM,
        "get_resource": lookups.GET_RESOURCE,
        "list_join": text.JOIN_STRINGS,
        "resource_facade": lookups.RESOURCE_FACADE,
        "str_replace": text.REPLACE_SCALARS,
    },
)
_JUNO = _next(_ICEHOUSE, "2014-10-16", {}, removed=tuple(_FROM_CFN))
_KILO = _next(_JUNO, "2015-04-30", {"digest": text.DIGEST, "repeat": structures.REPEAT_LISTS})
_LIBERTY = _next(
    _KILO,
    "2015-10-15",
    {
        "get_attr": lookups.GET_ATTR_OR_ALL,
        "list_join": text.JOIN_LISTS,
        "str_replace": text.REPLACE,
        "str_split": text.SPLIT,
    },
    removed=("Fn::Select",),
)
_MITAKA = _next(_LIBERTY, "2016-04-08", {"map_merge": structures.MAP_MERGE})
_NEWTON = replace(
    _next(
        _MITAKA,
        "2016-10-14",
        {
            "if": logic.IF,
            "map_replace": structures.MAP_REPLACE,
            "repeat": structures.REPEAT_MAPS,
            "yaql": query.YAQL,
        },
    ),
    sections=(*_MITAKA.sections, "conditions"),
    resource_keys=(*_MITAKA.resource_keys, "external_id", "condition"),
    output_keys=(*_MITAKA.output_keys, "condition"),
    deletion_policies=(*_MITAKA.deletion_policies, "delete", "retain", "snapshot"),
    condition_functions={
        "and": logic.AND,
        "equals": logic.EQUALS,
        "get_param": lookups.GET_PARAM,
        "not": logic.NOT,
        "or": logic.OR,
    },
)
_OCATA = replace(
    _next(
        _NEWTON,
        "2017-02-24",
        {"filter": structures.FILTER, "str_replace_strict": text.REPLACE_STRICT},
    ),
    constraints=(*_NEWTON.constraints, "modulo"),
)
_PIKE = replace(
    _next(
        _OCATA,
        "2017-09-01",
        {
            "contains": structures.CONTAINS,
            "list_concat": structures.LIST_CONCAT,
            "list_concat_unique": structures.LIST_CONCAT_UNIQUE,
            "make_url": text.MAKE_URL,
            "repeat": structures.REPEAT,
            "str_replace_vstrict": text.REPLACE_VSTRICT,
        },
    ),
    condition_functions={
        **_OCATA.condition_functions,
        "contains": structures.CONTAINS,
        "yaql": query.YAQL,
    },
)
_QUEENS = replace(_PIKE, name="2018-03-02", parameter_keys=(*_PIKE.parameter_keys, "tags"))
_ROCKY = replace(_QUEENS, name="2018-08-31")
_WALLABY = _next(_ROCKY, "2021-04-16", {"if": logic.IF_OR_OMIT})

_ALIASES = {
    "newton": _NEWTON,
    "ocata": _OCATA,
    "pike": _PIKE,
    "queens": _QUEENS,
    "rocky": _ROCKY,
    "wallaby": _WALLABY,
}
_DATED = (_ICEHOUSE, _JUNO, _KILO, _LIBERTY, _MITAKA, *_ALIASES.values())
LATEST = _WALLABY

# A template in these is reshaped as HOT first, so its keys go by HOT's names here.
_HEAT_CFN = Version(
    name="2012-12-12",
    sections=(*cfn.VERSION_KEYS, "description", "mappings", "parameters", "resources", "outputs"),
    parameter_keys=_ICEHOUSE.parameter_keys,
    constraints=_ICEHOUSE.constraints,
    resource_keys=_ICEHOUSE.resource_keys,
    output_keys=_ICEHOUSE.output_keys,
    deletion_policies=_ICEHOUSE.deletion_policies,
    functions={
        **_FROM_CFN,
        "Fn::FindInMap": lookups.FN_FIND_IN_MAP,
        "Fn::GetAtt": lookups.FN_GET_ATT,
        "Fn::Select": structures.FN_SELECT,
        "Ref": lookups.CFN_REF,
    },
    ignores_resource_keys=True,
    warns_of_unknown_calls=True,
    spellings=cfn.SPELLINGS,
)
_AWS_CFN = replace(
    _next(_HEAT_CFN, "2010-09-09", {"Fn::If": logic.IF}),
    sections=(*_HEAT_CFN.sections, "conditions"),
    resource_keys=(*_HEAT_CFN.resource_keys, "condition"),
    output_keys=(*_HEAT_CFN.output_keys, "condition"),
    condition_functions={
        "Fn::And": logic.AND,
        "Fn::Equals": logic.EQUALS,
        "Fn::FindInMap": lookups.FN_FIND_IN_MAP,
        "Fn::Not": logic.FN_NOT,
        "Fn::Or": logic.OR,
        "Ref": lookups.PARAMETER_REF,
    },
)

# By the key that names the dialect, and then by its value.
DIALECTS: Mapping[str, Mapping[str, Version]] = {
    "heat_template_version": {version.name: version for version in _DATED} | _ALIASES,
    cfn.AWS_KEY: {_AWS_CFN.name: _AWS_CFN},
    cfn.HEAT_KEY: {_HEAT_CFN.name: _HEAT_CFN},
}


def read_version(template: Node, report: Report) -> Version | None:
    """Return the version to read the template by: the likeliest, if it names none that exists."""
    if len(named := [key for key in template.value if key in DIALECTS]) > 1:
        message = f"A template has one version, and this has {' and '.join(named)}."
        report.add([_invalid(message, template.keys[named[1]])])
        return None
    for key, versions in DIALECTS.items():
        if key in template.value:
            name = str(template.value[key].plain())
            if name not in versions:
                message = f"There is no version {name!r}. These exist: {', '.join(versions)}."
                report.add([_invalid(message, template.value[key], closest(name, versions))])
            return versions.get(name, list(versions.values())[-1])
    message = f"A template needs a version, such as 'heat_template_version: {LATEST.name}'."
    report.add([_invalid(message, template)])
    return LATEST if "resources" in template.value else None


def _invalid(message: str, node: Node, hint: str | None = None) -> Mistake:
    headline = "The template version is invalid:"
    return Mistake(message, node.position, hint, kind="InvalidTemplateVersion", headline=headline)


def first_with(part: str, name: str) -> str | None:
    """Return the first version whose part, such as "functions", has the name."""
    return next((version.name for version in _DATED if name in getattr(version, part)), None)
