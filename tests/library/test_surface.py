"""What docs/stability.md calls public is there, and the rest says that it is not."""

import ast
import importlib
from pathlib import Path

import pytest

import hotplate

# Names may be added here, and never removed.
PUBLIC = {
    "hotplate": """
        BadInput HotplateError NeedsApproval OperationFailed Plan Stack Verdict down plan up
        validate
    """,
    "hotplate.testing": "CHECKS Case",
    "hotplate.sdk": """
        Adjustment Attribute Bounds Change Child Claim Cloud CloudError Context Credential Drift
        Existing Format Holder Invalid Length Link LocalType Lookup MakePart Member Members NestType
        Observation OneOf PolicyType Properties Range Received RelayType ResourceError ResourceType
        RestObject ScalableType Service Signal Situation State Template convert is_known prop select
    """,
}


@pytest.mark.parametrize("name", PUBLIC)
def test_the_public_names_are_exported(name):
    module = importlib.import_module(name)
    assert sorted(module.__all__) == sorted(PUBLIC[name].split())
    assert all(hasattr(module, exported) for exported in module.__all__)


def test_every_other_package_is_marked_internal_and_hides_no_public_name():
    source = Path(hotplate.__file__).parent
    files = {path.stem: path for path in source.glob("[!_]*.py")}
    files |= {path.parent.name: path for path in source.glob("*/__init__.py")}
    assert not files.keys() & set(hotplate.__all__)
    unmarked = [
        f"hotplate.{name}"
        for name, path in files.items()
        if not ast.get_docstring(ast.parse(path.read_text())).startswith("Internal. ")
    ]
    assert sorted(unmarked) == ["hotplate.sdk", "hotplate.testing"]
