"""Load balancers: taking turns, ERROR, and what the conformance kit cannot see."""

import pytest

from tests.groups.test_scaling import scaling
from tests.support.project import PUBLIC_NETWORK, sources_of

BUSY = {"faultstring": "Load Balancer 1 is immutable and cannot be updated."}


@pytest.fixture(autouse=True)
def _octavia(project):
    project.watch("octavia", "lbaas/loadbalancers", "loadbalancers")


def ref(name):
    return {"get_resource": name}


def octavia(kind, **properties):
    return {"type": f"OS::Octavia::{kind}", "properties": properties}


def member(number, pool=None, **more):
    address = f"10.61.0.{number}"
    return octavia(
        "PoolMember", pool=pool or ref("pool"), address=address, protocol_port=80, **more
    )


def pool(**more):
    given = {"listener": ref("listener"), "protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN"}
    return octavia("Pool", **given | more)


def policy(**more):
    return octavia("L7Policy", **{"listener": ref("listener"), "action": "REJECT", **more})


def stack(balancer=None, **more):
    subnet = {"network": ref("net"), "cidr": "10.61.0.0/24"}
    resources = {
        "net": {"type": "OS::Neutron::Net"},
        "subnet": {"type": "OS::Neutron::Subnet", "properties": subnet},
        "lb": octavia("LoadBalancer", vip_subnet=ref("subnet"), **balancer or {}),
        "listener": octavia("Listener", loadbalancer=ref("lb"), protocol="HTTP", protocol_port=80),
        "pool": pool(),
    }
    return {"resources": resources | more}


def read(project, *path):
    found = project.get("octavia", "lbaas", *path)
    return found and next(value for key, value in found.items() if not key.endswith("_links"))


def addresses(project, pool_id):
    return sorted(one["address"] for one in read(project, "pools", pool_id, "members"))


def change(project, *path, **body):
    project.call("octavia", "PUT", "lbaas", *path, body=body)
    project.wait_until(lambda: "PENDING" not in read(project, *path)["provisioning_status"])


def break_(project, kind, object_id):
    if not project.real:
        project.sandbox.configure(failing=True)
    change(project, f"{kind}s", object_id, **{kind: {"name": "lab-failing"}})
    if not project.real:
        project.sandbox.configure(failing=False)
    if read(project, f"{kind}s", object_id)["provisioning_status"] != "ERROR":
        pytest.skip("needs the lab's amphora driver")


def broken(document):
    document["loadbalancer"]["provisioning_status"] = "ERROR"


def test_a_stack_takes_turns_and_two_stacks_share_a_balancer(project):
    made = project.up(stack(a=member(1), b=member(2), c=member(3)))
    posts = [call for call in made.writes if call.path.endswith("/members")]
    assert len(posts) == 3  # None was refused.

    def joining(name, *numbers):
        members = {f"m{number}": member(number, made.ids["pool"]) for number in numbers}
        sources = sources_of({"resources": members})
        return lambda process: project.up_in(process, sources, name=f"{project.name}-{name}")

    project.run_together(joining("x", 4, 5), joining("y", 6, 7))
    assert addresses(project, made.ids["pool"]) == [f"10.61.0.{n}" for n in range(1, 8)]


def test_a_busy_balancer_is_waited_out_but_not_for_ever(project):
    for write in ("POST .*/members", "PUT .*/members/", "DELETE .*/members/"):
        project.faults.answer(write, 409, BUSY, times=8)  # For longer than other conflicts.
    made = project.up(stack(a=member(1)))
    assert addresses(project, made.ids["pool"]) == ["10.61.0.1"]
    project.up(stack())

    def stuck(document):
        document["loadbalancer"]["provisioning_status"] = "PENDING_UPDATE"

    project.faults.rewrite("GET .*/loadbalancers/", stuck, times=1000)
    failed = project.up(stack(a=member(1)), timeout_s=20, fails=True)
    assert "PENDING_UPDATE" in failed.reason
    assert not failed.writes
    assert not project.faults.clear()


def test_final_refusals_come_at_once_and_name_the_holder(project):
    made = project.up(stack(a=member(1)))
    twin = {"resources": {"twin": member(1, made.ids["pool"])}}
    failed = project.up(twin, name=f"{project.name}-twin", fails=True)
    assert ("already using ip" in failed.reason, len(failed.writes)) == (True, 1)

    astray = octavia("LoadBalancer", vip_subnet=ref("subnet"), vip_address="192.0.2.1")
    check = {"pool": ref("pool"), "type": "TCP", "delay": 1, "timeout": 1, "max_retries": 1}
    failed = project.up(stack(a=member(1), astray=astray), fails=True)
    assert ("reports error" in failed.reason, len(failed.writes)) == (True, 1)
    monitor = octavia("HealthMonitor", tenant_id="another", **check)
    assert "tenant_id must be" in project.up(stack(a=member(1), m=monitor), fails=True).reason

    project.name += "-twin"
    assert made.ids["a"] in str(project.why())


@pytest.mark.parametrize("address", [{}, {"vip_address": "10.61.0.200"}], ids=["any", "fixed"])
def test_a_balancer_in_error_is_replaced_and_its_floating_ip_follows(project, address):
    gateway = {"external_gateway_info": {"network": PUBLIC_NETWORK}}
    front = {"floating_network": PUBLIC_NETWORK, "port_id": {"get_attr": ["lb", "vip_port_id"]}}
    link = {"router": ref("router"), "subnet": ref("subnet")}
    template = stack(
        address,
        a=member(1),
        router={"type": "OS::Neutron::Router", "properties": gateway},
        link={"type": "OS::Neutron::RouterInterface", "properties": link},
        ip={"type": "OS::Neutron::FloatingIP", "properties": front},
    )
    old = project.up(template).ids
    break_(project, "loadbalancer", old["lb"])
    project.act("CHECK", fails=True)

    new = project.up(template).ids
    assert read(project, "loadbalancers", old["lb"]) is None
    assert addresses(project, new["pool"]) == ["10.61.0.1"]
    port = project.get("neutron", "floatingips", old["ip"])["floatingip"]["port_id"]
    assert port == read(project, "loadbalancers", new["lb"])["vip_port_id"]


def test_a_balancer_in_error_refuses_changes_and_can_be_deleted(project):
    made = project.up(stack(a=member(1), b=member(2))).ids
    break_(project, "loadbalancer", made["lb"])
    failed = project.up(stack(a=member(1)), fails=True)
    assert f"load balancer {made['lb']} has the status ERROR" in failed.reason
    assert len(addresses(project, made["pool"])) == 2
    project.down()
    assert not project.leftovers()


def test_parts_in_error_are_replaced(project):
    template = stack(a=member(1))
    old = project.up(template).ids
    break_(project, "pool", old["pool"])
    project.act("CHECK", fails=True)
    new = project.up(template).ids
    assert (new["lb"], read(project, "pools", old["pool"])) == (old["lb"], None)

    project.sandbox.configure(failing=True)
    assert "status ERROR" in project.up(stack(a=member(1), b=member(2)), fails=True).reason
    project.sandbox.configure(failing=False)
    project.up(stack(a=member(1), b=member(2)))
    assert addresses(project, new["pool"]) == ["10.61.0.1", "10.61.0.2"]


@pytest.mark.parametrize("broken_pool", [False, True])
def test_what_was_left_in_a_broken_balancer_goes_once_that_is_repaired(project, broken_pool):
    made = project.up(stack(a=member(1))).ids
    if broken_pool:
        break_(project, "pool", made["pool"])
    project.faults.rewrite("GET .*/loadbalancers/", broken, times=3)  # For each of its parts.
    deletes = [call.path for call in project.down().writes if "/lbaas/" in call.path]
    kinds = [path.split("/")[-2] for path in deletes]
    assert kinds == ["members", "pools", "listeners", "loadbalancers"][broken_pool:]


def test_a_group_shrinks_although_its_balancer_is_in_error(project):
    group = {"min_size": 0, "desired_capacity": 1, "max_size": 1, "resource": member(1)}
    step = {"auto_scaling_group_id": ref("group"), "adjustment_type": "change_in_capacity"}
    resources = {
        "group": {"type": "OS::Heat::AutoScalingGroup", "properties": group},
        "less": {
            "type": "OS::Heat::ScalingPolicy",
            "properties": step | {"scaling_adjustment": -1},
        },
    }
    made = project.up(stack(**resources)).ids
    project.faults.rewrite("GET .*/loadbalancers/", broken)
    project.run(scaling(project, "less"))
    assert addresses(project, made["pool"]) == ["10.61.0.1"]

    project.up(stack({"name": "repaired"}, **resources))
    assert addresses(project, made["pool"]) == []


def test_anothers_listener_keeps_a_healthy_balancer(project):
    made = project.up(stack()).ids
    theirs = octavia("Listener", loadbalancer=made["lb"], protocol="TCP", protocol_port=22)
    name = f"{project.name}-a"
    listener = project.up({"resources": {"ssh": theirs}}, name=name).ids["ssh"]
    assert "it has children" in project.down(fails=True).reason
    assert listener in str(project.why())
    project.down(name=name)


def test_policies_are_ordered_by_position_however_they_arrive(project):
    def order(**positions):
        policies = {name: policy(name=name, position=n) for name, n in positions.items()}
        made = project.up(stack(**policies)).ids
        found = [read(project, "l7policies", made[name]) for name in positions]
        assert not project.drift()
        return "".join(one["name"] for one in sorted(found, key=lambda one: one["position"])), made

    assert order(a=30, b=20, c=10)[0] == "cba"
    assert order(a=30, b=20, c=10, d=15)[0] == "cdba"
    names, made = order(a=1, b=4, c=3, d=2)
    assert names == "adcb"
    change(project, "l7policies", made["b"], l7policy={"position": 1})
    assert "b" in project.drift()
    project.fix()
    assert read(project, "l7policies", made["b"])["position"] == 4


def test_a_default_pool_is_replaced_under_a_policy_that_uses_it(project):
    divert = policy(action="REDIRECT_TO_POOL", redirect_pool=ref("pool"))
    old = project.up(stack(a=member(1), divert=divert)).ids
    new = project.up(stack(a=member(1), divert=divert, pool=pool(protocol="PROXY"))).ids
    found = read(project, "l7policies", old["divert"])
    assert (found["action"], found["redirect_pool_id"]) == ("REDIRECT_TO_POOL", new["pool"])
    assert addresses(project, new["pool"]) == ["10.61.0.1"]


def test_a_member_is_referred_to_by_its_id_alone(project):
    made = project.up(stack(a=member(1))).ids
    template = {
        "resources": {"a": {"type": "OS::Octavia::PoolMember", "external_id": made["a"]}},
        "outputs": {"address": {"value": {"get_attr": ["a", "show", "address"]}}},
    }
    assert project.up(template, name=f"{project.name}-a").outputs == {"address": "10.61.0.1"}


def test_combinations_that_octavia_refuses_are_found_before_any_write(project):
    check = {"pool": ref("pool"), "type": "TCP", "delay": 1, "timeout": 1, "max_retries": 1}
    listens = {"loadbalancer": ref("lb"), "protocol": "TERMINATED_HTTPS", "protocol_port": 1}
    test = {"l7policy": ref("half"), "type": "COOKIE", "compare_type": "REGEX", "value": "a"}
    wrong = {
        "Give listener or loadbalancer": pool(listener=None),
        "APP_COOKIE needs cookie_name": pool(session_persistence={"type": "APP_COOKIE"}),
        "only for the types HTTP": octavia("HealthMonitor", url_path="/", **check),
        "TERMINATED_HTTPS needs": octavia("Listener", **listens),
        "must be a CIDR": octavia("Listener", allowed_cidrs=["all"], **listens),
        "REDIRECT_TO_URL needs redirect_url": policy(redirect_url="https://example.org/"),
        "need key": octavia("L7Rule", **test),
    }
    resources = {f"r{number}": one for number, one in enumerate(wrong.values())}
    refusal = project.refusal(stack(half=policy(position=1.5), **resources))
    assert [words for words in (*wrong, "whole number") if words not in refusal] == []
