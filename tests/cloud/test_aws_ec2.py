"""The AWS::EC2 types, for what they add to the native ones."""

import pytest

from hotplate.engine.catalog import Catalog
from hotplate.resources.aws.layer import Layer
from hotplate.sdk import ResourceType
from tests.cloud.aws_helpers import aws, instance, pairs, ports, server, subnet
from tests.support.process import Crashed
from tests.support.templates import attr, ref, stack


def route(table="table"):
    return aws("SubnetRouteTableAssociation", RouteTableId=ref(table), SubnetId=ref("a"))


def vpc(outputs=None, **more):
    table = aws("RouteTable", VpcId=ref("vpc"))
    return stack(outputs, **{"vpc": aws("VPC"), "a": subnet(1), "table": table, **more})


def way_out():
    return aws("VPCGatewayAttachment", VpcId=ref("vpc"))


def router_of(project, made, name):
    on_vpc = ports(project, network_id=made.ids["vpc"], device_owner="network:router_interface")
    found = (p for p in on_vpc if p["fixed_ips"][0]["subnet_id"] == made.ids[name])
    return next((port["device_id"] for port in found), None)


def has_gateway(project, router):
    return bool(project.get("neutron", "routers", router)["router"]["external_gateway_info"])


def rules_of(project, group):
    fields = "direction", "protocol", "port_range_min", "port_range_max"
    shown = project.get("neutron", "security-groups", group)["security_group"]
    return {tuple(rule[field] for field in fields) for rule in shown["security_group_rules"]}


def test_a_layer_passes_on_every_step_that_its_native_types_have():
    types = [Catalog()[name] for name in Catalog().names() if name.startswith("AWS::EC2")]
    steps = {name for name in vars(ResourceType) if callable(getattr(ResourceType, name))}
    # Its own schema says what replaces it, and it has no deployments to add to its metadata.
    steps -= {"__init__", "replaced_by", "always_replaced", "metadata"}
    steps.remove("expand_again")  # An instance has only one way to spell a port that is made.
    missed = [
        (layer.name, step)
        for layer in types
        if issubclass(layer, Layer)
        for step in sorted(steps)
        if _has_own(layer.native, step) and not _has_own(layer, step)
    ]
    assert missed == []


def _has_own(resource_type, step):
    owners = resource_type.__mro__
    return any(step in vars(owner) for owner in owners[: owners.index(ResourceType)])


def test_a_subnet_is_on_the_main_router_while_no_route_table_has_it(project):
    made = project.up(vpc(b=subnet(2), route=route()))
    main = router_of(project, made, "b")
    assert router_of(project, made, "a") == made.ids["table"] != main is not None

    assert router_of(project, project.up(vpc(b=subnet(2))), "a") == main

    body = {"subnet_id": made.ids["b"]}
    project.call("neutron", "PUT", "routers", main, "remove_router_interface", body=body)
    assert set(project.drift()) == {"b"}
    project.fix()
    assert router_of(project, made, "b") == main


def test_a_refused_route_table_leaves_the_subnet_where_it_was(project):
    made = project.up(vpc())
    main = router_of(project, made, "a")
    project.faults.answer("PUT .*/remove_router_interface", 409)  # That one passes.
    project.faults.answer(f"PUT .*{made.ids['table']}/add_router_interface", 400)
    project.up(vpc(route=route()), fails=True)
    assert router_of(project, made, "a") == main


def test_a_subnet_that_is_caught_between_two_routers_goes_back(project):
    made = project.up(vpc())
    main = router_of(project, made, "a")
    project.faults.crash_after("PUT .*/remove_router_interface")
    with pytest.raises(Crashed):
        project.up(vpc(route=route()))
    project.up(vpc())
    assert router_of(project, made, "a") == main


def test_a_subnet_moves_between_route_tables_and_survives_a_new_range(project):
    other = aws("RouteTable", VpcId=ref("vpc"))
    project.up(vpc(other=other, route=route()))
    made = project.up(vpc(other=other, renamed=route("other")))
    assert router_of(project, made, "a") == made.ids["other"]
    made = project.up(vpc(other=other, renamed=route("other"), a=subnet(9)))
    assert router_of(project, made, "a") == made.ids["other"]
    project.mark("a")
    made = project.up(vpc(other=other, renamed=route("other"), a=subnet(9)))
    assert router_of(project, made, "a") == made.ids["other"]


def test_a_replaced_vpc_makes_room_on_its_router(project):
    made = project.up(vpc())
    project.mark("vpc")
    again = project.up(vpc())
    assert again.ids["vpc"] != made.ids["vpc"] and router_of(project, again, "a")


def test_a_gateway_serves_the_route_tables_that_come_before_and_after_it(project):
    first = project.up(vpc(way_out=way_out())).ids["table"]
    other = aws("RouteTable", VpcId=ref("vpc"))
    later = project.up(vpc(way_out=way_out(), other=other)).ids["other"]
    assert has_gateway(project, first) and has_gateway(project, later)

    project.call("neutron", "PUT", "routers", later, body={"router": {"external_gateway_info": {}}})
    assert set(project.drift()) == {"way_out"}
    project.fix()
    assert has_gateway(project, later)

    project.up(vpc(other=other))
    assert not (has_gateway(project, first) or has_gateway(project, later))


def test_an_address_and_a_volume_go_over_to_an_instances_replacement(project):
    def template(user_data):
        disks = [{"VolumeId": ref("disk"), "Device": "/dev/vdc"}]
        return vpc(
            {"eip": ref("eip"), "id": attr("eip", "AllocationId"), "ip": attr("vm", "PrivateIp")},
            route=route(),
            way_out=way_out(),
            group=aws("SecurityGroup", GroupDescription="web"),
            disk=aws("Volume", AvailabilityZone="nova", Size=1),
            vm=instance(
                SubnetId=ref("a"), SecurityGroups=[ref("group")], UserData=user_data, Volumes=disks
            ),
            eip=aws("EIP"),
            link=aws("EIPAssociation", EIP=ref("eip"), InstanceId=ref("vm")),
        )

    before, after = project.up(template("one")), project.up(template("two"))
    assert after.ids["vm"] != before.ids["vm"] and after.outputs["eip"] == before.outputs["eip"]
    (port,) = ports(project, device_id=after.ids["vm"])
    assert port["security_groups"] == [after.ids["group"]]
    shown = project.get("neutron", "floatingips", after.outputs["id"])["floatingip"]
    assert (shown["floating_ip_address"], shown["port_id"]) == (after.outputs["eip"], port["id"])
    assert shown["fixed_ip_address"] == after.outputs["ip"]
    attached = server(project, after.ids["vm"])["os-extended-volumes:volumes_attached"]
    assert [volume["id"] for volume in attached] == [before.ids["disk"]]


def test_an_instance_changes_its_interfaces_in_place_and_its_drift_is_repaired(project):
    def template(**placing):
        nics = {f"on_{net}": aws("NetworkInterface", SubnetId=ref(net)) for net in "ab"}
        vm = instance(Tags=pairs(role="web"), **placing)
        return vpc({"ip": attr("vm", "PublicIp")}, b=subnet(2), vm=vm, **nics)

    listed = [{"NetworkInterfaceId": ref(f"on_{n}"), "DeviceIndex": i} for n, i in ("a1", "b0")]
    made = project.up(template(NetworkInterfaces=listed))
    assert made.outputs["ip"].startswith("10.63.2.")
    moved = project.up(template(SubnetId=ref("a")))
    assert moved.ids["vm"] == made.ids["vm"] and moved.outputs["ip"].startswith("10.63.1.")
    assert len(ports(project, device_id=made.ids["vm"])) == 1

    project.call(
        "nova", "POST", "servers", made.ids["vm"], "metadata", body={"metadata": {"role": "x"}}
    )
    assert "Tags" in str(project.drift()["vm"])
    project.fix()
    assert server(project, made.ids["vm"])["metadata"] == {"role": "web"}


def test_rules_are_translated_and_those_that_others_add_are_drift(project):
    ingress = [
        {"IpProtocol": "icmp", "FromPort": -1, "ToPort": -1, "CidrIp": "0.0.0.0/0"},
        {"IpProtocol": "tcp", "FromPort": 0, "ToPort": 65535, "CidrIp": "10.0.0.0/8"},
        {"IpProtocol": "UDP", "FromPort": 0, "ToPort": 53, "CidrIp": "::/0"},
    ]
    group = aws("SecurityGroup", GroupDescription="web", SecurityGroupIngress=ingress)
    group_id = project.up(stack(group=group)).ids["group"]
    wanted = {("ingress", "icmp", None, None), ("ingress", "tcp", None, None)}
    wanted |= {("ingress", "udp", 1, 53), ("egress", None, None, None)}
    assert rules_of(project, group_id) == wanted

    for direction in ("ingress", "egress"):
        rule = {"security_group_id": group_id, "direction": direction, "protocol": "sctp"}
        project.call("neutron", "POST", "security-group-rules", body={"security_group_rule": rule})
    assert str(project.drift()["group"]).count("sctp") == 2
    project.fix()
    assert rules_of(project, group_id) == wanted


def test_no_change_costs_a_volume_its_data(project):
    def volume(**properties):
        return stack(disk=aws("Volume", **{"AvailabilityZone": "nova", **properties}))

    made = project.up(volume(Size=1))
    assert project.up(volume(Size=2)).ids == made.ids
    assert "Shrinking" in project.refusal(volume(Size=1))
    assert "cannot change" in project.refusal(volume(Size=2, AvailabilityZone="other"))


def rule(**fields):
    return aws("SecurityGroup", GroupDescription="web", SecurityGroupIngress=[fields])


@pytest.mark.parametrize(
    ("definition", "complaint"),
    [
        (instance(SubnetId="a", NetworkInterfaces=["b"]), "SubnetId cannot go with"),
        (instance(NetworkInterfaces=[{"DeviceIndex": 0}]), "An interface is an id"),
        (instance(Volumes=[{"VolumeId": "a", "Device": "/dev/vda"}]), "root disk"),
        (rule(IpProtocol="tcp", FromPort="ssh", ToPort=22), "FromPort must be a number"),
        (rule(IpProtocol="tcp", FromPort=23, ToPort=22), "the lower one first"),
        (rule(FromPort=22, ToPort=22), "need an IpProtocol"),
        (rule(CidrIp="10.0.0.0/8", SourceSecurityGroupName="a"), "Give only one of CidrIp"),
        (aws("EIPAssociation", InstanceId="a"), "one of EIP and AllocationId"),
        (aws("VolumeAttachment", InstanceId="a", VolumeId="b", Device="sdb"), "/dev/vdb to"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_work_is_refused(project, definition, complaint):
    assert complaint in project.refusal(stack(thing=definition))
