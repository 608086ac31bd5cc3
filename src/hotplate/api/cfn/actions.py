"""Every action, with the right that it needs and the parameters that it takes."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from hotplate.api.calls import Call
from hotplate.api.cfn import changing, reading
from hotplate.api.cfn.documents import Document
from hotplate.api.cfn.lookup import Asked
from hotplate.api.errors import bad_request
from hotplate.service.auth.callers import Right

_OF_ANY_REQUEST = "Action|AWSAccessKeyId|ContentType|Signature(Method|Version)?|Timestamp|Version"
_TEMPLATE = f"TemplateBody|TemplateURL|TemplateUrl|{changing.PARAMETER.pattern}|Parameters"
# A capability only acknowledges what a template does, and no type here asks for that.
_CHANGE = (
    f"StackName|{_TEMPLATE}|TimeoutInMinutes|DisableRollback|OnFailure"
    r"|Capabilities(\.member\.[0-9]+)?"
)
_LISTS = ("Capabilities", "Parameters", "StackStatusFilter")  # Bare, each is the empty list.


@dataclass(frozen=True, slots=True)
class Action:
    answer: Callable[[Call, Asked], Awaitable[Document]]
    method: str  # Of Heat's route for the same. Rights and access rules go by it.
    takes: str = "StackName"

    @property
    def needs(self) -> Right:
        return Right.READ if self.method == "GET" else Right.WRITE

    def check(self, asked: Asked) -> None:
        for name in asked:
            if not re.fullmatch(f"{_OF_ANY_REQUEST}|{self.takes}", name):
                raise bad_request(f"{asked['Action']} does not support the parameter {name!r}.")
            if name in _LISTS and asked[name]:
                raise bad_request(f"{name} is a list, whose first item is {name}.member.1.")


ACTIONS = {
    "CancelUpdateStack": Action(changing.cancel_update_stack, "POST"),
    "CreateStack": Action(changing.create_stack, "POST", _CHANGE),
    "DeleteStack": Action(changing.delete_stack, "DELETE"),
    "DescribeStackEvents": Action(reading.describe_stack_events, "GET"),
    "DescribeStackResource": Action(
        reading.describe_stack_resource, "GET", "StackName|LogicalResourceId"
    ),
    "DescribeStackResources": Action(
        reading.describe_stack_resources, "GET", "StackName|LogicalResourceId|PhysicalResourceId"
    ),
    "DescribeStacks": Action(reading.describe_stacks, "GET"),
    "EstimateTemplateCost": Action(changing.estimate_template_cost, "POST", _TEMPLATE),
    "GetTemplate": Action(reading.get_template, "GET"),
    "ListStackResources": Action(reading.list_stack_resources, "GET"),
    "ListStacks": Action(reading.list_stacks, "GET", r"StackStatusFilter(\.member\.[0-9]+)?"),
    "UpdateStack": Action(changing.update_stack, "PUT", _CHANGE),
    "ValidateTemplate": Action(changing.validate_template, "POST", _TEMPLATE),
}
