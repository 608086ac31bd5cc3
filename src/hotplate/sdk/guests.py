"""What a guest is given so that it can call back, and what it sends."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal
from urllib.parse import quote, urlencode, urlsplit

from hotplate.sdk.signing import signature_v2


@dataclass(frozen=True, slots=True, kw_only=True)
class Credential:
    """One instance's, in each form that guests' tools take. It works while the instance exists.

    It reaches that instance's inbox, and the metadata that its type's `grants_metadata` allows.
    """

    region: ClassVar[str] = "hotplate"
    """The one region in the catalog that a login gives."""

    url: str  # Hotplate's root.
    project_id: str
    stack_name: str
    stack_id: str
    resource: str
    key: str  # An access key's id, and a login's user id.
    secret: str = field(repr=False)  # An access key's secret, and a login's password.
    token: str = field(repr=False)  # For X-Auth-Token.

    @property
    def stack(self) -> str:
        """As Heat's clients name one."""
        return f"{self.stack_name}/{self.stack_id}"

    @property
    def auth_url(self) -> str:
        return f"{self.url}/identity/v3"

    @property
    def cfn_url(self) -> str:
        """Where `DescribeStackResource` is answered."""
        return f"{self.url}/v1/"

    @property
    def heat_url(self) -> str:
        return f"{self.url}/v1/{quote(self.project_id, safe='')}"

    @property
    def signal_url(self) -> str:
        """Heat's own route, which takes a POST with a token."""
        resource = quote(self.resource, safe="")
        return f"{self.heat_url}/stacks/{self.stack}/resources/{resource}/signal"

    def signed_url(self, route: Literal["signal", "waitcondition"] = "signal", **more: str) -> str:
        """Return a URL that needs no token. "signal" takes a POST, and "waitcondition" a PUT.

        The signature also covers `more`, which are further parameters of the query.
        """
        arn = f"arn:openstack:heat::{self.project_id}:stacks/{self.stack}/resources/{self.resource}"
        root, method = urlsplit(self.url), "POST" if route == "signal" else "PUT"
        query = {
            "SignatureMethod": "HmacSHA256",
            "SignatureVersion": "2",
            "AWSAccessKeyId": self.key,
            **more,
        }
        path = f"{root.path}/v1/{route}/{arn}"
        query["Signature"] = signature_v2(self.secret, method, root.netloc, path, query)
        return f"{self.url}/v1/{route}/{quote(arn, safe='')}?{urlencode(query)}"


@dataclass(frozen=True, slots=True)
class Signal:
    """What a type makes of a request's body. It is stored, encrypted, before the reply."""

    body: Any
    note: str | None = None  # The reason of an event, if one is due. Everybody may read it.


@dataclass(frozen=True, slots=True)
class Received:
    """A signal in an inbox."""

    number: int  # Greater than any before it.
    time: float
    body: Any
