"""Calling CloudFormation's actions."""

from xml.etree import ElementTree


def ask(client, action, **parameters):
    return client.post("/v1/", data={"Action": action, "ContentType": "JSON", **parameters})


def result_of(answer):
    assert answer.status_code == 200, answer.text
    (response,) = answer.json().values()
    (result,) = response.values()
    return result


def fault_of(answer):
    """Return the status, code and message, from JSON or XML."""
    if "json" in answer.headers["content-type"]:
        error = answer.json()["ErrorResponse"]["Error"]
    else:
        error = {one.tag: one.text for one in ElementTree.fromstring(answer.text).find("Error")}
    return answer.status_code, error["Code"], error["Message"]
