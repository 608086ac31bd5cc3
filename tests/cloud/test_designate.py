"""Zones and record sets: what the conformance kit cannot see."""

import pytest


@pytest.fixture(autouse=True)
def _designate(project):
    project.watch("designate", "zones", "zones")


def zone(name, **more):
    properties = {"name": name, "email": "a@example.org", **more}
    return {"type": "OS::Designate::Zone", "properties": properties}


def records(name, type_, *data):
    properties = {"zone": {"get_resource": "zone"}, "name": name, "type": type_, "records": data}
    return {"type": "OS::Designate::RecordSet", "properties": properties}


def served(project, zone_id):
    found = project.get("designate", "zones", zone_id, "recordsets")["recordsets"]
    return sorted((one["name"], one["type"]) for one in found if one["type"] not in ("NS", "SOA"))


def test_names_are_within_the_zone_and_a_zone_below_goes_first(project):
    name = f"{project.name}.example."
    resources = {
        "zone": zone(name),
        "below": zone(f"eu.{name}"),
        "apex": records(None, "TXT", '"a b"'),
        "four": records("www", "A", "192.0.2.1"),
        "six": records(f"www.{name}", "AAAA", "2001:DB8::0001"),
    }
    made = project.up({"resources": resources}).ids
    expected = [(name, "TXT"), (f"www.{name}", "A"), (f"www.{name}", "AAAA")]
    assert served(project, made["zone"]) == expected
    assert not project.drift()

    del resources["four"], resources["six"]
    project.up({"resources": resources | {"alias": records("www", "CNAME", "example.org.")}})
    assert served(project, made["zone"]) == [(name, "TXT"), (f"www.{name}", "CNAME")]


def test_a_zone_in_error_is_not_replaced_but_can_be_deleted(project):
    made = project.up({"resources": {"zone": zone("a.example.")}}).ids
    project.sandbox.configure(failing=True)
    changed = {"resources": {"zone": zone("a.example.", ttl=60)}}
    assert "status ERROR" in project.up(changed, fails=True).reason
    assert "It holds data" in project.refusal(changed)
    assert project.get("designate", "zones", made["zone"])


def test_a_secondary_zone_takes_its_primaries_by_either_name(project):
    def secondary(**servers):
        return {"resources": {"zone": zone("a.example.", type="SECONDARY", email=None, **servers)}}

    if project.real:
        pytest.skip("a real Designate would call those servers")
    made = project.up(secondary(masters=["192.0.2.1"])).ids
    assert project.up(secondary(primaries=["192.0.2.2"])).ids == made
    assert project.get("designate", "zones", made["zone"])["masters"] == ["192.0.2.2"]


def test_what_designate_refuses_is_found_before_any_write(project):
    wrong = {
        "must end with a dot": zone("a.example"),
        "needs email": zone("b.example.", email=None),
        "takes no email": zone("c.example.", type="SECONDARY", primaries=["192.0.2.1"]),
        "keeps the SOA": records(None, "SOA", "x"),
    }
    resources = {f"r{number}": one for number, one in enumerate(wrong.values())}
    refusal = project.refusal({"resources": resources | {"zone": zone("d.example.")}})
    assert [words for words in wrong if words not in refusal] == []
