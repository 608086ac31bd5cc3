"""The stack actions of CloudFormation's API."""

import json
from xml.etree import ElementTree

import pytest

from hotplate.engine.credentials import TOKEN_PREFIX
from tests.support.cfn import ask, fault_of, result_of
from tests.support.server import wait_until
from tests.support.templates import cfn

pytestmark = pytest.mark.stores("sqlite")

TEAM = "the-teams-own-secret"
TEMPLATE = cfn(
    Description="A <b>test</b>",
    Parameters={
        "Word": {"Type": "String", "Default": "plain", "Description": "Any."},
        "Password": {"Type": "String", "NoEcho": True},
    },
    Resources={
        "thing": {
            "Type": "OS::Heat::Value",
            "Properties": {"value": [{"Ref": "Word"}]},
            "Metadata": {"password": {"Ref": "Password"}},
        }
    },
    Outputs={"Words": {"Value": {"Fn::GetAtt": ["thing", "value"]}, "Description": "All."}},
)


@pytest.fixture(scope="module")
def api(tmp_path_factory, module_store):
    with module_store.serving(tmp_path_factory.mktemp("home"), auth="token", token=TEAM) as api:
        yield api


def change(api, action, name, template=TEMPLATE, more=(), **values):
    fields = {"StackName": name, "TemplateBody": json.dumps(template), **dict(more)}
    for number, (key, value) in enumerate({"Password": "open-sesame", **values}.items(), 1):
        fields[f"Parameters.member.{number}.ParameterKey"] = key
        fields[f"Parameters.member.{number}.ParameterValue"] = value
    return ask(api.root, action, **fields)


def once(api, name, status):
    def look():
        (stack,) = result_of(ask(api.root, "DescribeStacks", StackName=name))["Stacks"]
        return stack if stack["StackStatus"] == status else None

    return wait_until(look)


def test_text_comes_back_from_xml_as_it_was(api):
    text = "one\r\ntwo <&> \u00e9"
    asked = {"Action": "ValidateTemplate", "TemplateBody": json.dumps(cfn(Description=text))}
    answer = ElementTree.fromstring(api.root.post("/v1/", data=asked).content)
    assert answer.findtext("ValidateTemplateResult/Description") == text


@pytest.mark.parametrize(
    ("action", "asked", "message"),
    [
        ("ListStacks", {"StackStatusFilter": "CREATE_FAILED"}, "StackStatusFilter.member.1"),
        ("ValidateTemplate", {"TemplateBody": "{}", "Parameters": "a=1"}, "Parameters.member.1"),
        ("ValidateTemplate", {"TemplateBody": "{}", "TemplateUrl": "x"}, "only one of"),
    ],
)
def test_a_value_that_would_be_ignored_is_refused(api, action, asked, message):
    assert message in fault_of(ask(api.root, action, **asked))[2]


def test_a_stack_is_created_read_updated_and_deleted(api):
    options = {"TimeoutInMinutes": "5", "OnFailure": "ROLLBACK"}
    arn = result_of(change(api, "CreateStack", "web", more=options, Word="é&<"))["StackId"]
    stack = once(api, "web", "CREATE_COMPLETE")
    assert (stack["StackId"], stack["TimeoutInMinutes"], stack["DisableRollback"]) == (
        arn,
        5,
        False,
    )
    assert stack["Outputs"] == [
        {"Description": "All.", "OutputKey": "Words", "OutputValue": json.dumps(["é&<"])}
    ]
    assert {"ParameterKey": "Password", "ParameterValue": "******"} in stack["Parameters"]
    assert fault_of(change(api, "CreateStack", "web"))[:2] == (400, "AlreadyExists")

    def read(action, **more):
        answer = ask(api.root, action, **more or {"StackName": arn})
        assert "sesame" not in answer.text
        (content,) = result_of(answer).values()
        return content

    (listed,) = read("ListStackResources")
    assert (listed["LogicalResourceId"], listed["ResourceStatus"]) == ("thing", "CREATE_COMPLETE")
    (found,) = read("DescribeStackResources", PhysicalResourceId=listed["PhysicalResourceId"])
    assert (found["StackName"], found["ResourceType"]) == ("web", "OS::Heat::Value")
    assert read("DescribeStackResource", StackName="web", LogicalResourceId="thing")["Metadata"]
    events = [(e["LogicalResourceId"], e["ResourceStatus"]) for e in read("DescribeStackEvents")]
    assert (events[0], events[-1]) == (("web", "CREATE_COMPLETE"), ("web", "CREATE_IN_PROGRESS"))
    assert read("GetTemplate") == TEMPLATE

    def in_xml(action):
        answer = api.root.get("/v1/", params={"Action": action, "StackName": "web"})
        return ElementTree.fromstring(answer.text).find(f"{action}Result")

    shown = in_xml("DescribeStacks").find("Stacks/member")
    texts = [shown.findtext(key) for key in ("Description", "DisableRollback", "TimeoutInMinutes")]
    assert texts == ["A <b>test</b>", "false", "5"]
    assert json.loads(in_xml("GetTemplate").findtext("TemplateBody")) == TEMPLATE

    assert result_of(change(api, "UpdateStack", "web")) == {"StackId": arn}
    assert once(api, arn, "UPDATE_COMPLETE")["Outputs"][0]["OutputValue"] == '["plain"]'

    assert result_of(ask(api.root, "DeleteStack", StackName=arn)) == {}
    assert once(api, arn, "DELETE_COMPLETE")["DeletionTime"]
    assert fault_of(ask(api.root, "DescribeStacks", StackName="web"))[1] == "InvalidParameterValue"
    assert arn not in str(read("ListStacks", Version="2010-05-15"))
    (gone,) = read("ListStacks", **{"StackStatusFilter.member.1": "DELETE_COMPLETE"})
    assert (gone["StackId"], gone["TemplateDescription"]) == (arn, "A <b>test</b>")


def test_a_cancelled_update_is_rolled_back_and_keeps_the_stacks_tags(api):
    path = api.create("slow", {"resources": {}}, tags=["kept"])
    waiting = {"Type": "OS::Heat::Delay", "Properties": {"min_wait": 600}}
    result_of(
        change(
            api, "UpdateStack", "slow", TEMPLATE | {"Resources": {"thing": waiting}, "Outputs": {}}
        )
    )
    assert api.http.get(path).json()["stack"]["tags"] == ["kept"]
    assert result_of(ask(api.root, "CancelUpdateStack", StackName="slow")) == {}
    once(api, "slow", "ROLLBACK_COMPLETE")


def test_a_template_is_checked_and_described(api):
    assert result_of(ask(api.root, "ValidateTemplate", TemplateBody=json.dumps(TEMPLATE))) == {
        "Description": "A <b>test</b>",
        "Parameters": [
            {
                "ParameterKey": "Word",
                "Description": "Any.",
                "NoEcho": False,
                "DefaultValue": "plain",
            },
            {"ParameterKey": "Password", "Description": "", "NoEcho": True},
        ],
    }
    assert result_of(ask(api.root, "EstimateTemplateCost", TemplateBody=json.dumps(TEMPLATE))) == {}
    unsound = json.dumps(cfn(Resources={"a": {"Type": "No::Such"}}))
    for action in ("ValidateTemplate", "EstimateTemplateCost"):
        assert "No::Such" in fault_of(ask(api.root, action, TemplateBody=unsound))[2]


def test_bad_requests_are_refused_in_aws_words(api):
    def creating(**more):
        return change(api, "CreateStack", "bad", more=more)

    nobody = api.client(None)
    signed = {"AWSAccessKeyId": "a", "Signature": "b", "SignatureVersion": "2"}
    for answer, code, cause in [
        (ask(nobody, "ListStacks"), "IncompleteSignature", "not signed"),
        (ask(api.client(None, "guessed"), "ListStacks"), "AccessDenied", "not this server's"),
        (ask(api.root, "ListStacks", **signed), "AccessDenied", "not valid"),
        (ask(api.root, "Explode"), "InvalidAction", "CreateStack"),
        (ask(api.root, "DescribeStackEvents"), "MissingParameter", "StackName"),
        (ask(api.root, "CreateStack", StackName="bad"), "MissingParameter", "TemplateBody"),
        (creating(TemplateURL="x"), "InvalidParameterCombination", "TemplateURL"),
        (creating(OnFailure="DELETE"), "InvalidParameterValue", "OnFailure"),
        (creating(TimeoutInMinutes="soon"), "InvalidParameterValue", "TimeoutInMinutes"),
        (creating(StackPolicyBody="{}"), "InvalidParameterValue", "StackPolicyBody"),
        (creating(**{"Parameters.member.7.ParameterKey": "Word"}), "MissingParameter", "member.7"),
        (creating(Padding="x" * 2**20), "InvalidParameterValue", "limit"),
    ]:
        status, told, message = fault_of(answer)
        assert (status, told) == (403 if code == "AccessDenied" else 400, code), message
        assert cause in message
    assert '"bad"' not in ask(api.root, "ListStacks").text


def test_without_authentication_no_web_page_and_no_guest_gets_in(serve):
    api = serve()
    api.create("web", {"resources": {}})
    deleting = {"Action": "DeleteStack", "StackName": "web"}
    for answer in (
        api.root.get("/v1/", params=deleting),
        api.root.post("/v1/", data=deleting, headers={"Origin": "http://elsewhere.invalid"}),
        api.root.post("/v1/", data=deleting, headers={"X-Auth-Token": f"{TOKEN_PREFIX}a-b"}),
    ):
        assert fault_of(answer)[:2] == (403, "AccessDenied")
    assert result_of(ask(api.root, "DeleteStack", StackName="web")) == {}
