"""CloudFormation's dialect through Heat's API."""

import json

from tests.support.heat_api import got
from tests.support.templates import cfn

SECRET = "hunter2"
PASSWORD = {"Type": "String", "NoEcho": "true", "Default": SECRET, "AllowedValues": [SECRET]}


def test_a_cfn_stack_is_validated_shown_patched_and_masked(serve):
    api = serve()
    size = {"Type": "Number", "Default": 2, "MinValue": "1", "ConstraintDescription": "Not 0."}
    inner = cfn(Parameters={"Key": PASSWORD})
    nested = {"Type": "AWS::CloudFormation::Stack", "Properties": {"TemplateURL": "inner.json"}}
    template = cfn(
        Description="Words.",
        Parameters={"Password": PASSWORD, "Size": size},
        Resources={"inner": nested},
    )
    request = {"template": template, "files": {"inner.json": json.dumps(inner)}}

    form = got(api.http.post("/validate", json=request))
    assert (form["Description"], form["Parameters"]["Password"]["NoEcho"]) == ("Words.", "true")
    assert form["Parameters"]["Size"] == size | {
        "MinValue": 1,
        "Label": "Size",
        "Description": "",
        "NoEcho": "false",
    }

    environment = {"parameters": {"Password": SECRET, "Size": 3}}
    body = {**request, "stack_name": "web", "environment": environment}
    path = "/stacks/web/" + api.http.post("/stacks", json=body).json()["stack"]["id"]
    api.wait(path, "CREATE_COMPLETE")
    assert api.http.patch(path, json={}).status_code == 202
    api.wait(path, "UPDATE_COMPLETE")
    parameters = got(api.http.get(path))["stack"]["parameters"]
    assert parameters.pop("AWS::StackId").endswith(f":{path[1:]}")
    assert parameters == {
        "AWS::StackName": "web",
        "AWS::Region": "ap-southeast-1",
        "Password": "******",
        "Size": "3",
    }
    assert got(api.http.get(f"{path}/template"))["Parameters"]["Size"] == size
    for part in ("environment", "export"):
        assert SECRET not in json.dumps(got(api.http.get(f"{path}/{part}"))), part
