"""A published CloudFormation template through the API, on the sandbox or a real cloud."""

import json
import os
from pathlib import Path

import pytest

from tests.contract.client import Api
from tests.support.heat_api import got, outputs

CORPUS = os.environ.get("HOTPLATE_TEST_CORPUS")


@pytest.mark.skipif(not CORPUS, reason="needs HOTPLATE_TEST_CORPUS")
def test_heat_templates_neutron_template_goes_up_and_down(tenancy):
    login = tenancy.accounts.user(tenancy.accounts.project())
    http, neutron = tenancy.client(login), Api(login, "network", "/v2.0")

    def inventory():
        return {kind: set(neutron.ids(f"/{kind}")) for kind in ("networks", "ports", "routers")}

    before = inventory()
    text = Path(CORPUS, "openstack+heat-templates/cfn/F17/Neutron.template").read_text()
    body = {"stack_name": "web", "template": json.loads(text)}
    path = "/stacks/web/" + got(http.post("/stacks", json=body), 201)["stack"]["id"]
    tenancy.api.wait(path, "CREATE_COMPLETE", client=http)
    made = outputs(got(http.get(path))["stack"])
    assert (made["the_network_status"], made["network_show"]["name"]) == ("ACTIVE", "the_network")
    assert [one["ip_address"] for one in made["port_fixed_ips"]] == ["10.0.3.21"]
    assert made["router_show"]["id"] in inventory()["routers"]

    got(http.delete(path), 204)
    tenancy.api.wait(path, "DELETE_COMPLETE", client=http)
    assert inventory() == before
