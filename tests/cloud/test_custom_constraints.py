"""Parameters' custom constraints: formats, and names of objects in the cloud."""

import pytest

from tests.support.project import FLAVOR, IMAGE, PUBLIC_NETWORK
from tests.support.templates import stack


def constrained(kind, type_name="string"):
    return stack(
        parameters={"p": {"type": type_name, "constraints": [{"custom_constraint": kind}]}}
    )


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("ip_addr", "2001:db8::1", "10.0.0.256"),
        ("net_cidr", "10.0.0.0/8", "10.0.0.0"),
        ("ip_or_cidr", "10.0.0.1", "10.0.0.0/33"),
        ("mac_addr", "fa:16:3e:00:00:01", "fa:16:3e:00:00:0g"),
        ("dns_name", "web.example.org.", "-web"),
        ("rel_dns_name", "web", "web."),
        ("dns_domain", "example.org.", "example.org"),
        ("iso_8601", "2030-01-02T03:04:05Z", "tomorrow"),
        ("timezone", "Europe/Paris", "Europe/Atlantis"),
        ("cron_expression", "*/5 * * * *", "61 * * * *"),
        ("json_string", "[1]", "{"),
        ("nova.flavor", FLAVOR, "no-such-flavor"),
        ("glance.image", IMAGE, "no-such-image"),
        ("neutron.network", PUBLIC_NETWORK, "no-such-network"),
    ],
)
def test_a_bad_value_is_refused_by_name_and_a_good_one_goes_up(project, kind, good, bad):
    assert repr(bad) in project.refusal(constrained(kind), {"p": bad})
    assert project.up(constrained(kind), {"p": good}).status == "CREATE_COMPLETE"


def test_each_item_of_a_list_is_checked(project):
    template = constrained("nova.flavor", "comma_delimited_list")
    assert "no flavor 'other'" in project.refusal(template, {"p": f"{FLAVOR},other"})


def test_a_region_that_does_not_exist_is_named(project):
    if not project.real:
        pytest.skip("the sandbox does not list regions")
    assert "no region 'Atlantis'" in project.refusal(
        constrained("keystone.region"), {"p": "Atlantis"}
    )


def test_a_constraint_that_cannot_be_checked_is_refused(project):
    assert "cannot check" in project.refusal(constrained("trove.flavor"), {"p": "small"})
