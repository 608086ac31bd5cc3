"""Every built-in type passes the conformance kit. Also runs on a real cloud."""

import os

import pytest

from hotplate.engine.catalog import Catalog
from hotplate.resources import BUILT_IN
from hotplate.testing import CHECKS, Case
from tests.catalogue.entries import entries

_OF_A_CASE = ("properties", "changed", "replacing", "beside", "files", "shows_drift")


def test_every_type_has_an_entry():
    assert set(entries()) == set(filter(Catalog().offers, BUILT_IN))


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("name", entries())
def test_a_type_conforms(request, name, check):
    entry, cloud = entries()[name], "sandbox"
    assert set(entry) <= {*_OF_A_CASE, "admin", "sandbox_only", "differences"}
    if request.config.getoption("--real-cloud"):
        cloud = os.environ["OS_CLOUD"]
        if entry.get("sandbox_only"):
            pytest.skip(entry["sandbox_only"])
    given = {key: entry[key] for key in _OF_A_CASE if key in entry}
    check(Case(name, **given, cloud=cloud + "-admin" * entry.get("admin", 0), virtual_time=True))
