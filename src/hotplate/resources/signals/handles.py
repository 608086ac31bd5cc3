"""Wait handles: the inboxes that guests report to."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

from hotplate.resources.signals import letterbox
from hotplate.resources.signals.reports import (
    CFN_KEYS,
    HEAT_KEYS,
    Report,
    Spelling,
    Tally,
    cfn_report,
    heat_report,
)
from hotplate.resources.swift import guest_container
from hotplate.sdk import (
    Attribute,
    Invalid,
    LocalType,
    MakePart,
    OneOf,
    Properties,
    Received,
    ResourceError,
    Signal,
    prop,
)

P = TypeVar("P", bound=Properties)

_TRANSPORTS = [
    "CFN_SIGNAL",
    "TEMP_URL_SIGNAL",
    "HEAT_SIGNAL",
    "NO_SIGNAL",
    "ZAQAR_SIGNAL",
    "TOKEN_SIGNAL",
]


class Handle(LocalType[P]):
    """If guests call Hotplate, its id is its credential's key, which a signed URL also has.

    If they write to Swift, it is the name of their object.
    """

    takes_signals = True
    keys: ClassVar[Spelling]

    @classmethod
    def is_in_swift(cls, props: P) -> bool:
        return False

    @classmethod
    def expects_guests(cls, props: P) -> bool:
        return not cls.is_in_swift(props)

    @classmethod
    def more_services(cls, props: P) -> list[str]:
        return ["swift"] if cls.is_in_swift(props) else []

    @classmethod
    def expand(cls, props: P, part: MakePart) -> Mapping[str, Any]:
        if cls.is_in_swift(props):
            guest_container.ask_for(part, keeps_versions=True)
        return {}

    async def create(self) -> str:
        if self.is_deaf:
            raise ResourceError("It has no address to give to guests. Add --public-url.")
        return await self._identify(self.context.default_name)

    async def adopt(self, data: Mapping[str, Any]) -> str:
        return await self._identify(self.id)

    async def _identify(self, name: str) -> str:
        if self.is_in_swift(self.props):
            await letterbox.set_up(self.context, name)
        return self.context.credential().key if self.expects_guests(self.props) else name

    @property
    def is_deaf(self) -> bool:
        return self.expects_guests(self.props) and not self.context.is_reachable

    async def reports(self, after: int) -> Sequence[Received]:
        if self.is_in_swift(self.props):
            await letterbox.collect(self.context, self.id)
        return await self.context.signals(after)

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
        "(HEAT_SIGNAL), to an object in Swift (TEMP_URL_SIGNAL), or not at all, which leaves it "
        "to a user (NO_SIGNAL). ZAQAR_SIGNAL is refused.",
        OneOf(_TRANSPORTS),
        default="TOKEN_SIGNAL",
    )

    def check(self) -> Iterator[Invalid]:
        if self.signal_transport == "ZAQAR_SIGNAL":
            yield Invalid(
                "Hotplate takes no signals through Zaqar. Use TOKEN_SIGNAL, CFN_SIGNAL, "
                "HEAT_SIGNAL or TEMP_URL_SIGNAL.",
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
            "JSON with the URL of CFN_SIGNAL or TEMP_URL_SIGNAL, or the login of HEAT_SIGNAL.",
            "string",
            secret=True,
        ),
    }

    @classmethod
    def is_in_swift(cls, props: HeatHandleProperties) -> bool:
        return props.signal_transport == "TEMP_URL_SIGNAL"

    @classmethod
    def expects_guests(cls, props: HeatHandleProperties) -> bool:
        return props.signal_transport not in ("NO_SIGNAL", "TEMP_URL_SIGNAL")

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
        if self.is_in_swift(self.props):
            return {"alarm_url": self.context.memo.get("temp_url")}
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


class SwiftHandle(Handle[Properties]):
    """Collects guests' reports for an OS::Heat::SwiftSignal, in Swift.

    A reference to it is a TempURL. It takes a PUT of nothing, or of a JSON object with any of
    status (SUCCESS or FAILURE), reason, data and id.
    """

    name = "OS::Heat::SwiftSignalHandle"
    service = "swift"
    properties = Properties
    keys = HEAT_KEYS
    attributes = {
        "curl_cli": Attribute(
            "A command that reports. Append --data-binary and the JSON.", "string", secret=True
        ),
        "endpoint": Attribute("The TempURL to PUT to.", "string", secret=True),
        "token": Attribute("Empty, as none is needed.", "string"),
    }
    referenced_by = "endpoint"

    @classmethod
    def is_in_swift(cls, props: Properties) -> bool:
        return True

    @classmethod
    def read_signal(cls, props: Properties, body: Any) -> Signal:
        return heat_report(body)

    async def attribute(self, name: str) -> Any:
        url = self.context.memo.get("temp_url", "")
        return {
            "show": {"container": self.context.memo.get("container"), "object": self.id},
            "curl_cli": shlex.join(["curl", "-i", "-X", "PUT", url]),
            "endpoint": url,
            "token": "",
        }.get(name)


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
