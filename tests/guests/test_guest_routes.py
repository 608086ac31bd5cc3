"""Guests' routes, over HTTP, with the clients and signers that guests use."""

import hashlib
import json
import shutil
import subprocess
from urllib.parse import urlencode, urlsplit
from xml.etree import ElementTree

import pytest
from keystoneclient.contrib.ec2.utils import Ec2Signer

from tests.support.guests import (
    aws,
    cfn_handle,
    cfn_report,
    condition,
    described,
    handle,
    metadata_in,
)
from tests.support.heat_api import delete, got, hooks, hot, outputs, refusal, update
from tests.support.templates import attr, net, ref, resource, stack, value

TEAM = "the-teams-own-secret"


@pytest.fixture(scope="module")
def api(tmp_path_factory, module_store):
    with module_store.serving(tmp_path_factory.mktemp("home"), auth="token", token=TEAM) as api:
        api.guest = api.client(None)
        yield api


def make(api, name, template, **body):
    path = api.create(name, template, until=None, **body)
    return path, outputs(api.wait(path, "CREATE_COMPLETE"))


def reports(api, path, name="handle"):
    return got(api.http.get(f"{path}/resources/{name}/metadata"))["metadata"]


def fault(answer):
    return answer.status_code, ElementTree.fromstring(answer.text).findtext("Error/Code")


def keys(*allowed, **resources):
    policy = resource("Heat::AccessPolicy", AllowedResources=list(allowed)) if allowed else None
    return stack(
        {"key": ref("key"), "secret": attr("key", "SecretAccessKey")},
        policy=policy,
        user=aws("IAM::User", Policies=[ref("policy")] if allowed else []),
        key=aws("IAM::AccessKey", UserName=ref("user")),
        **resources,
    )


def having(**metadata):
    return value(1) | {"metadata": metadata}


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_curl_cli_completes_a_wait_whatever_the_handle_is_called(api):
    name = "it's $(a handle)?"
    path = api.create("curl", stack(**{name: handle()}, wait=condition(name)), until=None)
    shown = api.wait(f"{path}/resources/it's $(a handle)%3F", "CREATE_COMPLETE")
    command = shown["attributes"]["curl_cli"] + """ --noproxy '*' -f --data-binary '{"data": 1}'"""
    subprocess.run(["sh", "-c", command], check=True, capture_output=True)
    done = api.wait(f"{path}/resources/wait", "CREATE_COMPLETE")
    assert done["attributes"] == {"data": '{"1": 1}'}


def test_a_token_opens_its_own_inbox_and_nothing_else(api):
    told = {name: attr("handle", name) for name in ("token", "endpoint")}
    template = stack(told, handle=handle(), other=handle(), secret=having(a=1))
    (path, mine), (other_path, _) = make(api, "mine", template), make(api, "theirs", template)
    guest = api.client("demo", mine["token"])

    assert got(guest.post(mine["endpoint"], json={"data": "x"})) is None
    assert got(guest.get(f"{path}/resources/handle/metadata"))["metadata"]["1"]["data"] == "x"
    for method, url in [
        ("POST", f"{path}/resources/other/signal"),
        ("POST", f"{other_path}/resources/handle/signal"),
        ("GET", f"{path}/resources/secret/metadata"),
        ("GET", f"{other_path}/resources/handle/metadata"),
        ("GET", f"{path}/resources/handle"),
        ("GET", "/stacks"),
        ("GET", "/stacks/theirs"),
        ("GET", "/software_configs"),
        ("DELETE", path),
        ("GET", f"{api.url}/hotplate/v1/stacks"),
    ]:
        assert guest.request(method, url).status_code == 403, url
    assert reports(api, path, "other") == reports(api, other_path) == {}

    forged = mine["token"][:-1] + ("0" if mine["token"][-1] != "0" else "1")
    for token in (forged, mine["token"][:-65], "hotplate-guest-"):
        answer = api.guest.post(mine["endpoint"], headers={"X-Auth-Token": token})
        assert refusal(answer)[:2] == (401, "HTTPUnauthorized")
    delete(api, path)
    assert guest.post(mine["endpoint"]).status_code == 401


def test_a_guest_cannot_clear_a_hook(api):
    template = stack({"token": attr("handle", "token")}, handle=handle())
    path, told = make(api, "hooked", template, environment=hooks(handle="post-delete"))
    guest, signal = api.client("demo", told["token"]), f"{path}/resources/handle/signal"
    got(api.http.delete(path), 204)
    api.wait(f"{path}/resources/handle", "DELETE_COMPLETE")
    assert guest.post(signal, json={"unset_hook": "post-delete"}).status_code == 401
    assert got(api.http.get(path))["stack"]["stack_status"] == "DELETE_IN_PROGRESS"


def test_a_signed_url_takes_only_what_it_was_signed_for(api):
    template = stack({"url": ref("handle")}, handle=cfn_handle(), other=cfn_handle())
    path, told = make(api, "signed", template)
    url, guest, body = told["url"], api.guest, json.dumps(cfn_report(data="x" * 950_000))

    answer = guest.put(url, content=body)  # As cfn-signal does, with no Content-Type.
    assert (answer.status_code, answer.text) == (200, "<resource>handle</resource>")
    assert len(reports(api, path)["1"]["Data"]) == 950_000
    for wrong in (
        url.replace("%2Fhandle", "%2Fother"),
        f"{url}&x=1",
        url.replace("Signature=", "Signature=é"),
    ):
        assert fault(guest.put(wrong, json=cfn_report("2"))) == (403, "AccessDenied")
    assert fault(guest.post(url.replace("waitcondition", "signal"))) == (403, "AccessDenied")
    assert fault(guest.put(url.partition("?")[0])) == (400, "IncompleteSignature")
    for bad in ("{", "{}", json.dumps(cfn_report(data="x" * 2**20))):
        assert fault(guest.put(url, content=bad)) == (400, "InvalidParameterValue")
    assert list(reports(api, path)) == ["1"] and reports(api, path, "other") == {}

    update(api, path, stack(other=cfn_handle()))
    assert fault(guest.put(url, json=cfn_report())) == (403, "AccessDenied")


def test_a_guest_logs_in_with_keystones_client_and_signals_with_heats(api):
    from heatclient.client import Client
    from keystoneauth1.exceptions import Unauthorized
    from keystoneauth1.identity.generic import Password
    from keystoneauth1.session import Session

    path, told = make(
        api, "login", stack({"it": attr("handle", "signal")}, handle=handle("HEAT_SIGNAL"))
    )
    login = json.loads(told["it"])

    def session(password):
        named = {key: login[key] for key in ("auth_url", "user_id", "project_id")}
        made = Session(Password(password=password, **named))
        made.session.trust_env = False
        return made

    heat = Client(
        "1",
        session=session(login["password"]),
        service_type="orchestration",
        region_name=login["region_name"],
    )
    heat.resources.signal("login", "handle", {"data": "hello"})
    assert reports(api, path)["1"]["data"] == "hello"
    with pytest.raises(Unauthorized):
        session("guessed").get_token()
    for body in ({}, {"auth": []}, {"auth": {"identity": {"password": {"user": "x"}}}}):
        assert api.guest.post("/identity/v3/auth/tokens", json=body).status_code == 400


def test_an_access_key_reads_what_its_policy_names_and_follows_changes_to_it(api):
    resources = {"a": having(text="<é> & \x01"), "b": having(secret=attr("key", "SecretAccessKey"))}
    (path, told), _ = (
        make(api, "keys", keys("a", **resources)),
        make(api, "near", keys(**resources)),
    )

    def ask(name, stack_name="keys", secret=told["secret"], **more):
        return described(api.guest, f"{api.url}/v1/", told["key"], secret, stack_name, name, **more)

    stack_id = path.rpartition("/")[2]
    for stack_name in ("keys", stack_id, f"arn:openstack:heat::demo:stacks/keys/{stack_id}"):
        assert metadata_in(ask("a", stack_name)) == {"text": "<é> & \x01"}
    as_json = ask("a", ContentType="JSON").json()["DescribeStackResourceResponse"]
    detail = as_json["DescribeStackResourceResult"]["StackResourceDetail"]
    assert (detail["ResourceStatus"], list(detail["Metadata"])) == ("CREATE_COMPLETE", ["text"])
    for answer in (ask("b"), ask("nothing"), ask("a", "near"), ask("a", secret="guessed")):
        assert fault(answer) == (403, "AccessDenied")
    assert fault(ask("a", Action="DeleteStack")) == (400, "InvalidAction")
    assert fault(ask("")) == (400, "MissingParameter")

    assert outputs(update(api, path, keys("b", **resources))) == told
    assert fault(ask("a")) == (403, "AccessDenied")
    assert metadata_in(ask("b")) == {"secret": told["secret"]}
    assert told["secret"] not in json.dumps(reports(api, path, "b"))


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_signature_version_4_is_checked_too(api, method):
    _, told = make(api, f"four{method}", keys(a=having(x=1)))
    asked = {
        "Action": "DescribeStackResource",
        "StackName": f"four{method}",
        "LogicalResourceId": "a",
    }
    query, body = (asked, "") if method == "GET" else ({}, urlencode(asked))
    host = urlsplit(api.url).netloc

    def ask(secret):
        claim = (
            f"AWS4-HMAC-SHA256 Credential={told['key']}/20300101/here/cloudformation/aws4_request,"
            "SignedHeaders=host;x-amz-date,Signature="
        )
        headers = {"Host": host, "X-Amz-Date": "20300101T000000Z", "Authorization": claim}
        request = {
            "params": query,
            "verb": method,
            "host": host,
            "path": "/v1/",
            "headers": headers,
        }
        request["body_hash"] = hashlib.sha256(body.encode()).hexdigest()
        headers["Authorization"] += Ec2Signer(secret).generate(request)
        return api.guest.request(method, "/v1/", params=query, content=body, headers=headers)

    assert metadata_in(ask(told["secret"])) == {"x": 1}
    assert fault(ask("guessed")) == (403, "AccessDenied")


def test_a_nested_stacks_guest_names_that_stack_and_stays_within_it(api):
    inner = keys(a=having(where="inside"), handle=cfn_handle())
    inner["outputs"] |= {
        "name": {"value": {"get_param": "OS::stack_name"}},
        "url": {"value": ref("handle")},
    }
    outer = stack(
        {name: attr("inner", name) for name in inner["outputs"]},
        inner={"type": "inner.yaml"},
        a=having(where="outside"),
    )
    _, told = make(api, "outer", outer, files={"inner.yaml": json.dumps(hot(inner))})

    def ask(stack_name, name):
        return described(api.guest, f"{api.url}/v1/", told["key"], told["secret"], stack_name, name)

    assert metadata_in(ask(told["name"], "a")) == {"where": "inside"}
    assert fault(ask("outer", "a")) == fault(ask(told["name"], "../a")) == (403, "AccessDenied")
    assert fault(ask(told["name"], "inner")) == (400, "InvalidParameterValue")
    assert told["name"] in told["url"]
    assert api.guest.put(told["url"], json=cfn_report()).status_code == 200
    assert list(metadata_in(ask(told["name"], "handle"))) == ["1"]


def test_metadata_is_read_from_the_cloud_before_its_resource_exists(api):
    script = {"list_join": [" ", ["join", attr("net", "name"), ref("wait"), attr("wait", "data")]]}
    template = keys(net=net(name="blue"), handle=handle(), wait=condition(), a=having(run=script))
    path = api.create("early", template, until=None)
    api.wait(f"{path}/resources/net", "CREATE_COMPLETE")
    key = api.wait(f"{path}/resources/key", "CREATE_COMPLETE")
    told = key["physical_resource_id"], key["attributes"]["SecretAccessKey"]
    wait = api.wait(f"{path}/resources/wait", "CREATE_IN_PROGRESS")["physical_resource_id"]
    due = {"run": f"join blue {wait} {{}}"}
    assert metadata_in(described(api.guest, f"{api.url}/v1/", *told, "early", "a")) == due
    assert reports(api, path, "a") == due


def test_signatures_hold_behind_a_proxy_that_changes_host_and_path(serve):
    public = "https://Heat.invalid:8443/orchestration"
    api, template = serve(public_url=public), keys(a=having(x=1), handle=cfn_handle())
    template["outputs"]["url"] = {"value": ref("handle")}
    _, told = make(api, "proxied", template)
    assert told["url"].startswith(public)
    assert api.root.put(told["url"].replace(public, api.url), json=cfn_report()).status_code == 200
    key = told["key"], told["secret"]
    answer = described(api.root, f"{api.url}/v1/", *key, "proxied", "a", signed_for=f"{public}/v1/")
    assert metadata_in(answer) == {"x": 1}


def test_an_action_with_other_than_ascii_in_its_query_is_answered(api):
    assert fault(api.guest.get("/v1/?Action=ListStacks&x=%C2%B2")) == (400, "IncompleteSignature")
