"""Writes docs/types.md, from the types' declarations and their entries."""

import json
from pathlib import Path

from hotplate.engine.catalog import Catalog
from hotplate.service.type_reference import describe_type
from tests.catalogue.entries import entries

PAGE = Path(__file__).parents[2] / "docs" / "types.md"

_HEAD = """# Resource types

`make types` generates this page. `hotplate types TYPE` prints the same, also for plug-ins.
Changing a property replaces the resource, unless it is marked *updatable*. Every type also has the
attribute `show`. [Resources](resources.md) says how they behave.

**Checked against** says where a type has passed
[the conformance kit](plugins.md#the-conformance-kit): always on the sandbox, and where it says so
also on the real service in [the lab](../tools/lab/README.md).
"""


def page():
    catalog, names = Catalog(), sorted(entries())
    lines = [_HEAD, "| Type | Checked against |", "|---|---|"]
    for name in names:
        anchor = name.replace("::", "").lower()
        lines.append(f"| [`{name}`](#{anchor}) | {_checked_against(catalog[name])} |")
    for name in names:
        lines += _section(catalog, name)
    return "\n".join(lines) + "\n"


def _checked_against(resource_type):
    if reason := entries()[resource_type.name].get("sandbox_only"):
        return f"The sandbox only. {_one_line(reason)}"
    return f"Real {resource_type.service.title()}" if resource_type.service else "Needs no service"


def _section(catalog, name):
    described, support = describe_type(catalog, name), catalog[name].support
    yield from ("", f"## {name}", "", described["description"])
    if support in ("HIDDEN", "DEPRECATED"):
        yield from ("", "It is kept for old templates.")
    if described["properties"]:
        yield from ("", "| Property | Type | |", "|---|---|---|")
        yield from _property_rows(described["properties"], "")
    if attributes := {k: one for k, one in described["attributes"].items() if k != "show"}:
        yield from ("", "| Attribute | Type | |", "|---|---|---|")
        for key, one in attributes.items():
            yield f"| `{key}` | {one['type']} | {_one_line(one['description'])} |"
    by_reason = {}
    for difference, reason in entries()[name].get("differences", {}).items():
        by_reason.setdefault(_one_line(reason), []).append(difference)
    if by_reason:
        yield from ("", "Its interface differs from Heat's:", "")
        yield from (f"- {'; '.join(found)}. {reason}" for reason, found in by_reason.items())


def _property_rows(properties, prefix):
    for name, one in properties.items():
        facts = [one["type"], *["*required*"] * one["required"]]
        facts += ["*updatable*"] * one.get("update_allowed", False)
        words = [one["description"]]
        words += [f"{text[0].upper()}{text[1:]}." for text in one["constraints"]]
        if one["default"] is not None:
            words.append(f"Default `{json.dumps(one['default'])}`.")
        words += [f"Also spelled `{old}`." for old in one["old_spellings"]]
        yield f"| `{prefix}{name}` | {', '.join(facts)} | {_one_line(' '.join(words))} |"
        yield from _property_rows(one.get("schema", {}), f"{prefix}{name}.")


def _one_line(text):
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    PAGE.write_text(page())
