"""Wait handles: the inboxes that guests report to."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar, TypeVar

from hotplate.resources.signals.reports import (
    CFN_KEYS,
    HEAT_KEYS,
    Report,
    Spelling,
    Tally,
    cfn_report,
    heat_report,
)
from hotplate.sdk import (
    Attribute,
    Invalid,
    LocalType,
    OneOf,
    Properties,
    ResourceError,
    Signal,
    prop,
)

P = TypeVar("P", bound=Properties)

_LACKING = {"TEMP_URL_SIGNAL": "Swift", "ZAQAR_SIGNAL": "Zaqar"}
_TRANSPORTS = [
    "CFN_SIGNAL",
    "TEMP_URL_SIGNAL",
    "HEAT_SIGNAL",
    "NO_SIGNAL",
    "ZAQAR_SIGNAL",
    "TOKEN_SIGNAL",
]


class Handle(LocalType[P]):
    """Its id is its credential's key, by which a signed URL also leads to it."""

    takes_signals = True
    keys: ClassVar[Spelling]

    @classmethod
    def expects_guests(cls, props: P) -> bool:
        return True

    async def create(self) -> str:
        if self.expects_guests(self.props) and not self.context.is_reachable:
            raise ResourceError("It has no address to give to guests. Add --public-url.")
        return self.context.credential().key

    async def adopt(self, data: Mapping[str, Any]) -> str:
        return self.context.credential().key

    async def metadata(self) -> Mapping[str, Any]:
        tally = Tally()
        tally.add(await self.context.signals())
        return tally.spelled(self.keys)

    def is_spent(self, failure: Report) -> bool:
        """Whether it has failed an earlier operation. If it still counted, no retry could pass."""
        operation = self.context.operation
        return bool(self.context.memo.get(f"failure {failure.number}", operation) < operation)

    async def spend(self, failures: Iterable[Report]) -> None:
        for failure in failures:
            self.context.memo[f"failure {failure.number}"] = self.context.operation
        await self.context.save()


class HeatHandleProperties(Properties):
    signal_transport: str = prop(
        "How a guest reports: with a token, to a signed URL (CFN_SIGNAL), after logging in "
        "(HEAT_SIGNAL), or not at all, which leaves it to a user (NO_SIGNAL).",
        OneOf(_TRANSPORTS),
        default="TOKEN_SIGNAL",
    )

    def check(self) -> Iterator[Invalid]:
        if service := _LACKING.get(self.signal_transport):
            yield Invalid(
                f"Hotplate takes no signals through {service}. Use TOKEN_SIGNAL, CFN_SIGNAL or "
                "HEAT_SIGNAL.",
                ("signal_transport",),
            )


class HeatHandle(Handle[HeatHandleProperties]):
    """Collects guests' reports for an OS::Heat::WaitCondition.

    A report is a JSON object with any of status (SUCCESS or FAILURE), reason, data and id.
    """

    name = "OS::Heat::WaitConditionHandle"
    properties = HeatHandleProperties
    keys = HEAT_KEYS
    attributes = {
        "curl_cli": Attribute(
            "With TOKEN_SIGNAL, a command that reports. Append --data-binary and the JSON.",
            "string",
            secret=True,
        ),
        "endpoint": Attribute("With TOKEN_SIGNAL, the URL to POST to.", "string"),
        "token": Attribute("With TOKEN_SIGNAL, the X-Auth-Token to send.", "string", secret=True),
        "signal": Attribute(
            "JSON with the signed URL of CFN_SIGNAL, or the login of HEAT_SIGNAL.",
            "string",
            secret=True,
        ),
    }

    @classmethod
    def expects_guests(cls, props: HeatHandleProperties) -> bool:
        return props.signal_transport != "NO_SIGNAL"

    @classmethod
    def read_signal(cls, props: HeatHandleProperties, body: Any) -> Signal:
        return heat_report(body)

    async def attribute(self, name: str) -> Any:
        if name == "signal":
            return json.dumps(self._way_in())
        if self.props.signal_transport != "TOKEN_SIGNAL":
            return None
        credential = self.context.credential()
        command = ["curl", "-i", "-X", "POST", "-H", f"X-Auth-Token: {credential.token}"]
        command += ["-H", "Content-Type: application/json", "-H", "Accept: application/json"]
        return {
            "curl_cli": shlex.join([*command, credential.signal_url]),
            "endpoint": credential.signal_url,
            "token": credential.token,
        }.get(name)

    def _way_in(self) -> dict[str, Any] | None:
        credential = self.context.credential()
        if self.props.signal_transport == "CFN_SIGNAL":
            return {"alarm_url": credential.signed_url("waitcondition")}
        if self.props.signal_transport == "HEAT_SIGNAL":
            return {
                "auth_url": credential.auth_url,
                "username": credential.key,
                "user_id": credential.key,
                "password": credential.secret,
                "project_id": credential.project_id,
                "domain_id": "default",
                "region_name": credential.region,
                "alarm_url": credential.signal_url,
            }
        return {} if self.props.signal_transport == "NO_SIGNAL" else None


class CfnHandle(Handle[Properties]):
    """Collects guests' reports for an AWS::CloudFormation::WaitCondition.

    A reference to it is a signed URL. It takes a PUT of a JSON object with Status (SUCCESS or
    FAILURE), Reason, Data and UniqueId, as cfn-signal sends.
    """

    name = "AWS::CloudFormation::WaitConditionHandle"
    properties = Properties
    keys = CFN_KEYS
    attributes = {"url": Attribute("The signed URL.", "string", secret=True, hidden=True)}
    referenced_by = "url"

    @classmethod
    def read_signal(cls, props: Properties, body: Any) -> Signal:
        return cfn_report(body)

    async def attribute(self, name: str) -> Any:
        return self.context.credential().signed_url("waitcondition") if name == "url" else None


class UpdateHandle(CfnHandle):
    """An AWS::CloudFormation::WaitConditionHandle that every update replaces.

    So its condition waits for new reports each time.
    """

    name = "OS::Heat::UpdateWaitConditionHandle"

    @classmethod
    def always_replaced(cls, props: Properties) -> bool:
        return True
