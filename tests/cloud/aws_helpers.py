"""Short ways to write CloudFormation's types."""

from tests.support.project import FLAVOR, IMAGE
from tests.support.templates import ref


def aws(type_name, *, after=(), **properties):
    prefix = "AWS::" if "::" in type_name else "AWS::EC2::"
    return {"type": prefix + type_name, "properties": properties, "depends_on": list(after)}


def instance(**properties):
    return aws("Instance", **{"ImageId": IMAGE, "InstanceType": FLAVOR, **properties})


def subnet(number):
    return aws("Subnet", VpcId=ref("vpc"), CidrBlock=f"10.63.{number}.0/24")


def pairs(**values):
    return [{"Key": key, "Value": value} for key, value in values.items()]


def server(project, server_id):
    return project.get("nova", "servers", server_id)["server"]


def ports(project, **query):
    return project.get("neutron", "ports", query=query)["ports"]
