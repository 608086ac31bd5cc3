"""What guests send, and the templates that wait for it."""

import json
from urllib.parse import urlsplit
from xml.etree import ElementTree

from keystoneclient.contrib.ec2.utils import Ec2Signer

from hotplate.service.inspection import Inspection
from tests.support.templates import ref, resource


def handle(transport=None):
    return resource("Heat::WaitConditionHandle", signal_transport=transport)


def condition(name="handle", timeout=300, **more):
    return resource("Heat::WaitCondition", handle=ref(name), timeout=timeout, **more)


def aws(type_name, after=(), **properties):
    return {"type": f"AWS::{type_name}", "properties": properties, "depends_on": list(after)}


def cfn_handle():
    return aws("CloudFormation::WaitConditionHandle")


def cfn_condition(name="handle", **more):
    return aws("CloudFormation::WaitCondition", Handle=ref(name), Timeout=300, **more)


def cfn_report(sender="1", data="", status="SUCCESS"):
    return {"Status": status, "Reason": "so", "UniqueId": sender, "Data": data}


def described(client, url, key, secret, stack_name, resource_name, *, signed_for=None, **more):
    """Ask as os-collect-config does, with the signer that it uses."""
    query = {
        "Action": "DescribeStackResource",
        "StackName": stack_name,
        "LogicalResourceId": resource_name,
        "AWSAccessKeyId": key,
        "SignatureVersion": "2",
        **more,
    }
    parts = urlsplit(signed_for or url)
    request = {"params": query, "verb": "GET", "host": parts.netloc, "path": parts.path}
    query["Signature"] = Ec2Signer(secret).generate(request)
    return client.get(url, params=query)


def metadata_in(answer):
    assert answer.status_code == 200, answer.text
    detail = "DescribeStackResourceResult/StackResourceDetail"
    return json.loads(ElementTree.fromstring(answer.text).findtext(f"{detail}/Metadata"))


async def attributes(stacks, root, path, also=()):
    (shown,) = (await stacks.view(root.id, only=path)).resources
    return await Inspection(stacks, root).attributes(shown, also)
