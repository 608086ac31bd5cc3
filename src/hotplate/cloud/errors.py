"""What a failed cloud call means: whether to try again, and whether it may have taken effect."""

from __future__ import annotations

import json
import re
from http import HTTPStatus

from hotplate.cloud.transport import Response
from hotplate.problems import HotplateError

_LONGEST_MESSAGE = 1000
_MESSAGE_FIELDS = ("message", "faultstring", "description")


class CloudError(HotplateError):
    """A call that a service refused or did not answer."""

    def __init__(
        self,
        message: str,
        *,
        service: str = "",
        status: int | None = None,
        kind: str = "",
        request_id: str | None = None,
        transient: bool = False,
        may_have_happened: bool = False,
    ) -> None:
        details = ", ".join(filter(None, [f"HTTP {status}" if status else None, request_id]))
        text = f"{service}: {message}" if service else message
        super().__init__(f"{text} ({details})" if details else text)
        self.message = message
        self.status = status
        self.kind = kind  # The service's own word for the error, such as "NetworkInUse".
        self.transient = transient
        self.may_have_happened = may_have_happened

    @classmethod
    def from_response(cls, service: str, method: str, response: Response) -> CloudError:
        kind, message = _explanation(response.body)
        if len(message) > _LONGEST_MESSAGE:
            message = message[:_LONGEST_MESSAGE] + "…"
        status, headers = response.status, response.headers
        broke = status >= 500 and status != HTTPStatus.NOT_IMPLEMENTED
        return cls(
            message or "the request was refused",
            service=service,
            status=status,
            kind=kind,
            request_id=headers.get("x-openstack-request-id") or headers.get("x-compute-request-id"),
            transient=broke or status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.REQUEST_TIMEOUT),
            may_have_happened=broke and method not in ("GET", "HEAD"),
        )


def _explanation(body: bytes) -> tuple[str, str]:
    """Return the error's kind and message. Each service wraps them in its own way."""
    text = body.decode(errors="replace")
    try:
        document = json.loads(text)
    except ValueError:
        document = None
    if isinstance(document, dict):
        for key, fault in [*document.items(), ("", document)]:
            for field in _MESSAGE_FIELDS if isinstance(fault, dict) else ():
                if field in fault:
                    return str(fault.get("type") or key), " ".join(str(fault[field]).split())
    return "", " ".join(re.sub(r"<[^<>]*>", " ", text[: 8 * _LONGEST_MESSAGE]).split())
