"""CloudFormation's actions, signed with a user's EC2 credentials."""

import dataclasses
import hashlib
import json
import time
from urllib.parse import urlencode, urlsplit

import pytest
from keystoneclient.contrib.ec2.utils import Ec2Signer

from hotplate.sandbox import Sandbox
from tests.support.cfn import fault_of, result_of
from tests.support.templates import stack
from tests.tenancy.accounts import group


@pytest.fixture
def keys_of(request, tenancy, monkeypatch):
    """The sandbox has no EC2 credentials, so there a stand-in checks the signatures."""
    logins, handle = {}, Sandbox.handle

    def real(login):
        path = f"/users/{login.user_id}/credentials/OS-EC2"
        reply = tenancy.accounts.keystone.post(path, {"tenant_id": login.project_id})
        made = reply.json["credential"]
        return made["access"], made["secret"]

    def pretended(login):
        logins[login.user_id] = login
        return login.user_id, f"secret of {login.user_id}"

    def with_ec2_tokens(box, method, url, headers, body):
        reply = handle(box, method, url, headers, body)
        if not url.endswith("/ec2tokens"):
            return reply
        proof = json.loads(body)["ec2Credentials"]
        if Ec2Signer(f"secret of {proof['access']}").generate(proof) != proof["signature"]:
            return dataclasses.replace(reply, status=401)
        given = {"x-subject-token": logins[proof["access"]].token}
        return dataclasses.replace(reply, status=200, headers=given, body=b"{}")

    if request.config.getoption("--real-cloud"):
        return real
    monkeypatch.setattr(Sandbox, "handle", with_ec2_tokens)
    return pretended


def by_version_2(tenancy, keys, action, *, altered=(), **more):
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    given = {"AWSAccessKeyId": keys[0], "SignatureVersion": "2", "Timestamp": now, **more}
    query = {"Action": action, "ContentType": "JSON", **{k: v for k, v in given.items() if v}}
    host = urlsplit(tenancy.api.url).netloc
    request = {"params": query, "verb": "GET", "host": host, "path": "/v1/"}
    query["Signature"] = Ec2Signer(keys[1]).generate(request)
    return tenancy.api.root.get("/v1/", params=query | dict(altered))


def by_version_4(tenancy, keys, action, *, unsigned=None, **more):
    now, host = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), urlsplit(tenancy.api.url).netloc
    claim = (
        f"AWS4-HMAC-SHA256 Credential={keys[0]}/{now[:8]}/here/cloudformation/aws4_request, "
        "SignedHeaders=host;x-amz-date, Signature="
    )
    body = urlencode({"Action": action, "ContentType": "JSON", **more})
    headers = {"Host": host, "X-Amz-Date": now, "Authorization": claim}
    request = {"params": {}, "verb": "POST", "host": host, "path": "/v1/", "headers": headers}
    request["body_hash"] = hashlib.sha256(body.encode()).hexdigest()
    headers["Authorization"] += Ec2Signer(keys[1]).generate(request)
    return tenancy.api.root.post("/v1/", params=unsigned, content=body, headers=headers)


def test_a_signed_request_acts_as_its_signer_and_only_as_it_was_signed(tenancy, keys_of):
    login = tenancy.accounts.user(tenancy.accounts.project())
    keys, client = keys_of(login), tenancy.client(login)
    template = json.dumps({"heat_template_version": "wallaby", **stack(g=group("g"))})
    made = by_version_4(tenancy, keys, "CreateStack", StackName="web", TemplateBody=template)
    arn = result_of(made)["StackId"]
    path = arn.replace(f"arn:openstack:heat::{login.project_id}:", "/")
    tenancy.api.wait(path, "CREATE_COMPLETE", client=client)
    assert login.makers() == {"g": login.user_id}
    assert arn in by_version_2(tenancy, keys, "ListStacks").text

    reader = keys_of(tenancy.accounts.user(login.project_id, "reader"))
    assert arn in by_version_4(tenancy, reader, "ListStacks").text
    for answer in (
        by_version_2(tenancy, reader, "DeleteStack", StackName="web"),
        by_version_2(tenancy, (keys[0], "guessed"), "ListStacks"),
        by_version_2(tenancy, keys, "ListStacks", Timestamp=None),
        by_version_2(tenancy, keys, "ListStacks", SignatureVersion="0"),
        by_version_2(
            tenancy, keys, "GetTemplate", StackName=arn, altered={"Action": "DeleteStack"}
        ),
        by_version_4(tenancy, (keys[0], "guessed"), "ListStacks"),
        by_version_4(tenancy, keys, "DescribeStacks", unsigned={"StackName": "web"}),
    ):
        assert fault_of(answer)[:2] == (403, "AccessDenied")

    result_of(by_version_2(tenancy, keys, "DeleteStack", StackName="web"))
    tenancy.api.wait(path, "DELETE_COMPLETE", client=client)
    assert login.makers() == {}
