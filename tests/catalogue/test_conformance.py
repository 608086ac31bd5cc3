"""Every built-in type passes the conformance kit. Also runs on a real cloud."""

import os

import pytest

from hotplate.engine.catalog import Catalog
from hotplate.resources import BUILT_IN
from hotplate.testing import CHECKS, Case
from tests.catalogue import reference
from tests.catalogue.entries import entries

_OF_A_CASE = ("properties", "changed", "replacing", "beside", "files", "shows_drift")


def test_every_type_has_an_entry():
    assert set(entries()) == set(filter(Catalog().offers, BUILT_IN))


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("name", entries())
def test_a_type_conforms(request, name, check):
    entry, cloud = entries()[name], "sandbox"
    assert set(entry) <= {*_OF_A_CASE, "admin", "sandbox_only", "real_in", "differences"}
    if request.config.getoption("--real-cloud"):
        cloud = os.environ["OS_CLOUD"]
        if reason := entry.get("sandbox_only") or entry.get("real_in"):
            pytest.skip(reason)
    given = {key: entry[key] for key in _OF_A_CASE if key in entry}
    check(Case(name, **given, cloud=cloud + "-admin" * entry.get("admin", 0), virtual_time=True))


def test_the_reference_is_up_to_date():
    assert reference.PAGE.read_text() == reference.page(), "Run: make types"
