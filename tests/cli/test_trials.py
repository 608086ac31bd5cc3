"""`hotplate test`."""

import json
import shutil
import signal

import pytest

from hotplate.resources.neutron.base import NeutronObject
from tests.cloud.nova_helpers import server
from tests.support.templates import EXAMPLE, attr, net, param, probe, ref, resource, stack, value


def findings(shell, template, *options, code=1):
    report = shell.json_here("test", "-t", shell.write("t.yaml", template), *options, code=code)
    assert report["passed"] == (not code)
    return report["findings"]


def test_the_example_passes_under_faults_the_same_way_twice_and_touches_no_home(shell):
    shutil.copy(EXAMPLE, shell.folder)
    first, second = (shell.run_here("test", "-t", "web.yaml", "--chaos", 3) for _ in range(2))
    assert first.stdout.startswith("web.yaml: passed in a calm run, and in 3 runs with ")
    assert "Run 3 of 3: " in first.stderr
    assert (first.stdout, first.stderr) == (second.stdout, second.stderr)
    assert not (shell.folder / "home").exists()


def test_the_document_counts_runs_and_faults(shell):
    template = shell.write("t.yaml", stack(**{f"n{n}": net() for n in range(5)}))
    assert shell.json_here("test", "-t", template) == {
        "passed": True,
        "runs": 1,
        "faults": 0,
        "findings": [],
    }
    report = shell.json_here("test", "-t", template, "--chaos", 4)
    assert (report["passed"], report["runs"]) == (True, 5)
    assert report["faults"] > 0


def test_a_failure_is_reported_with_its_cause_and_is_not_tried_under_faults(shell):
    subnet = resource("Neutron::Subnet", network=ref("n"), cidr="10.0.0.0/24")
    port = resource(
        "Neutron::Port", network=ref("n"), fixed_ips=[{"ip_address": "10.9.9.9"}], after=["subnet"]
    )
    (finding,) = findings(shell, stack(n=net(), subnet=subnet, port=port), "--chaos", 5)
    assert (finding["kind"], finding["runs"]) == ("failure", [0])
    assert finding["message"].startswith("up failed: ")
    assert "10.9.9.9" in finding["message"]


def test_a_wait_that_nobody_answers_fails_without_taking_its_time(shell):
    wait = resource("Heat::WaitCondition", handle=ref("handle"), timeout=1800)
    (finding,) = findings(shell, stack(handle=resource("Heat::WaitConditionHandle"), wait=wait))
    assert "0 of 1" in finding["message"]


def test_a_change_by_the_second_up_is_reported(shell):
    port = resource("Neutron::Port", network="private", replacement_policy="REPLACE_ALWAYS")
    found = findings(shell, stack(port=port, follower=value(ref("port")), still=net()))
    assert [(one["kind"], one["path"]) for one in found] == [
        ("needless_change", "follower"),
        ("needless_change", "port"),
    ]
    assert found[1]["message"].startswith("port was replaced because ")
    said = shell.run_here("test", "-t", "t.yaml", code=1).stdout.splitlines()
    assert said[1].startswith("Needless change: port was replaced")
    assert said[2] == "t.yaml: 2 findings in a calm run."


@pytest.mark.parametrize("policy", [None, "Snapshot"])
def test_volumes_that_a_server_makes_and_leaves_are_a_leak(shell, policy):
    disk = {"image": "cirros", "volume_size": 1, "delete_on_termination": False}
    disks = [disk | {"boot_index": -1}] * 2
    vm = server(block_device_mapping_v2=disks, policy=policy)
    (finding,) = findings(shell, stack(vm=vm))
    assert finding == {
        "kind": "leak",
        "path": "vm",
        "message": "Left in the cloud: 2 x volume, from vm.",
        "runs": [0],
    }


def test_what_a_deletion_policy_keeps_is_no_leak(shell):
    root = {"image": "cirros", "volume_size": 1, "boot_index": 0, "delete_on_termination": True}
    template = stack(
        kept=net(policy="Retain"),
        group=resource("Neutron::SecurityGroup", policy="Retain", rules=[{"protocol": "icmp"}]),
        data=resource("Cinder::Volume", size=1, policy="Snapshot"),
        vm=server(image=None, block_device_mapping_v2=[root], policy="Snapshot"),
    )
    assert findings(shell, template, code=0) == []


def test_what_the_user_s_cloud_would_have_is_invented_and_is_no_leak(shell):
    inside = [{"network": "corp", "subnet": "corp-servers"}]
    template = stack(
        vm=server(networks=inside, security_groups=["web"], availability_zone="az2"),
        disk=resource("Cinder::Volume", size=1, volume_type="ssd", availability_zone="az2"),
        attached=resource("Cinder::VolumeAttachment", instance_uuid=ref("vm"), volume_id="archive"),
        n=net(availability_zone_hints=["az2"]),
        subnet=resource("Neutron::Subnet", network=ref("n"), cidr="10.5.0.0/24"),
        link=resource("Neutron::RouterInterface", router="edge", subnet=ref("subnet")),
        port=resource("Neutron::Port", network=ref("n")),
        address=resource("Neutron::FloatingIP", floating_network="outside", port_id=ref("port")),
    )
    assert findings(shell, template, code=0) == []


def test_a_fault_of_hotplate_that_only_a_cloud_fault_brings_out_names_its_runs(shell, monkeypatch):
    async def find_nothing(resource):
        return None

    monkeypatch.setattr(NeutronObject, "find", find_nothing)
    template = stack(**{f"n{n}": net(name="twin") for n in range(8)})
    found = findings(shell, template, "--chaos", 6)
    leaks = [one["message"] for one in found if one["kind"] == "leak"]
    assert {message.partition(" x ")[2] for message in leaks} == {"network named 'twin'."}
    assert 0 not in found[0]["runs"]
    said = shell.run_here("test", "-t", "t.yaml", "--chaos", 6, code=1).stdout
    assert "Leak (only under faults, in run " in said


def test_parameters_are_used_and_a_hidden_one_stays_hidden(shell):
    parameters = {"address": {"type": "string", "hidden": True}}
    port = resource(
        "Neutron::Port", network="private", fixed_ips=[{"ip_address": param("address")}]
    )
    template = stack(parameters=parameters, port=port)
    assert findings(shell, template, "-p", "address=10.0.0.9", code=0) == []
    (finding,) = findings(shell, template, "-p", "address=10.99.0.9")
    assert "10.99.0.9" not in finding["message"]
    assert "******" in finding["message"]


@pytest.mark.parametrize(
    ("template", "options", "cause"),
    [
        (stack(parameters={"size": {"type": "number"}}), [], "size"),
        (stack(a=value(attr("nothing", "value"))), [], "nothing"),
        (stack(n=net()), ["--chaos=-1"], "--chaos"),
    ],
)
def test_bad_input_is_no_finding(shell, template, options, cause):
    refused = shell.run_here("test", "-t", shell.write("t.yaml", template), *options, code=2)
    assert cause in refused.stderr


def test_ctrl_c_ends_it_quietly(shell):
    process = shell.start("test", "-t", shell.write("t.yaml", stack(p=probe())), "--chaos", 100_000)
    assert [process.stderr.readline() for _ in range(2)][1].startswith("Run 1 of")
    process.send_signal(signal.SIGINT)
    assert "never retrieved" not in shell.finish(process, code=130).stderr


def test_what_a_second_region_starts_with_is_no_leak(shell):
    inner = json.dumps({"heat_template_version": "2021-04-16", **stack(n=net())})
    properties = {"context": {"region_name": "RegionTwo"}, "template": inner}
    shell.write("t.yaml", stack(far={"type": "OS::Heat::Stack", "properties": properties}))

    assert shell.json_here("test", "-t", "t.yaml")["findings"] == []
