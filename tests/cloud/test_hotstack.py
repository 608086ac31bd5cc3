"""A real template of some size: hotstack's three nodes, with trunks."""

import os
from pathlib import Path

import pytest

from tests.cloud.neutron_helpers import shown
from tests.support.project import FLAVOR, IMAGE, PUBLIC_NETWORK

CORPUS = os.environ.get("HOTPLATE_TEST_CORPUS")
TEMPLATE = "openstack-k8s-operators+hotstack/scenarios/3-nodes/heat_template.yaml"


@pytest.mark.skipif(not CORPUS, reason="needs HOTPLATE_TEST_CORPUS")
def test_three_nodes_go_up_and_down_with_nothing_left(project):
    project.watch("neutron", "trunks", "trunks")
    template = Path(CORPUS, TEMPLATE).read_text()
    node = {"image": IMAGE, "flavor": FLAVOR}
    parameters = {
        **dict.fromkeys(("controller_params", "ocp_master_params", "compute_params"), node),
        **dict.fromkeys(("router_external_network", "floating_ip_network"), PUBLIC_NETWORK),
        **dict.fromkeys(("controller_ssh_pub_key", "dataplane_ssh_pub_key"), "ssh-ed25519 AAAA"),
    }
    made = project.up(template, parameters)
    assert (len(made.ids), made.output_errors) == (44, {})
    for name, tags in (("master0", [20, 21, 22, 23]), ("compute0", [20, 21, 22])):
        trunk = shown(project, "trunks", made.ids[f"{name}-trunk0"])
        assert sorted(one["segmentation_id"] for one in trunk["sub_ports"]) == tags
        assert shown(project, "ports", trunk["port_id"])["device_id"] == made.ids[name]

    assert project.up(template, parameters).writes == []
    project.down()
    assert not project.leftovers()
