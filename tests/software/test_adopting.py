"""Abandon and adopt, for the types that tests/cloud/everything.yaml does not have."""

import json

from tests.software.helpers import config, deployment, records
from tests.support.groups import group, policy, scaling_group
from tests.support.guests import condition, handle
from tests.support.heat_api import hot
from tests.support.templates import attr, ref, resource, stack
from tests.support.together import later, sending, up

SECRET = resource("Heat::RandomString")
BOXES = {"a": ref("box")}
THE_REST = {
    "counted": group(2, SECRET),
    "g": scaling_group(SECRET),
    "more": policy(1),
    "chain": resource("Heat::ResourceChain", resources=[SECRET["type"]] * 2),
    "inner": resource(
        "Heat::Stack", template=json.dumps(hot(stack({"o": attr("s", "value")}, s=SECRET)))
    ),
    "handle": handle(),
    "wait": condition(),
    "rolling": resource("Heat::UpdateWaitConditionHandle"),
    "access": resource("Heat::AccessPolicy", AllowedResources=["box"]),
    "box": resource("Heat::DeployedServer"),
    "config": config(),
    "tree": resource("Heat::StructuredConfig", config={"a": 1}),
    "component": resource("Heat::SoftwareComponent", configs=[{"config": "x", "tool": "script"}]),
    "job": deployment(config=ref("component")),
    "tree_job": deployment("Structured", config=ref("tree")),
    "jobs": resource("Heat::SoftwareDeploymentGroup", config=ref("config"), servers=BOXES),
    "tree_jobs": resource("Heat::StructuredDeploymentGroup", config=ref("tree"), servers=BOXES),
}
OUTPUTS = {
    "counted": attr("counted", "value"),
    "scaled": attr("g", "outputs_list", "value"),
    "chain": attr("chain", "attributes", "value"),
    "inner": attr("inner", "outputs"),
    "data": attr("wait", "data"),
    "job": attr("job", "deploy_stdout"),
    "jobs": attr("tree_jobs", "deploy_stdouts"),
}


def test_a_stack_of_nests_waits_and_deployments_is_adopted_and_nothing_runs_again(project, guests):
    template = stack(OUTPUTS, **THE_REST)
    made, _ = project.run_together(up(project, template), later(5, sending(project, {"data": 1})))
    assert all(made.outputs.values())
    assert guests.actions == ["CREATE"] * 4

    assert project.adopt(template, project.abandon()).outputs == made.outputs
    assert project.up(template).outputs == made.outputs
    project.act("CHECK")
    project.down()
    assert guests.actions == ["CREATE"] * 4
    assert records(project) == ([], [])
