"""Checking the AWS signature on a request: version 2, or version 4 in headers."""

from __future__ import annotations

import hashlib
import hmac
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, urlsplit

from hotplate.sdk import Credential
from hotplate.sdk.signing import DIGESTS, canonical_query, signature_v2

_V4 = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(?P<key>\w+)/(?P<scope>[^,]+), ?"
    r"SignedHeaders=(?P<headers>[^,]+), ?Signature=(?P<signature>\w+)"
)


@dataclass(frozen=True, slots=True, repr=False)
class SignedRequest:
    method: str
    path: str  # Not quoted.
    query: Mapping[str, str]
    headers: Mapping[str, str] = field(default_factory=dict)  # By their names in lower case.
    form: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""

    @property
    def parameters(self) -> dict[str, str]:
        return {**self.query, **self.form}

    @property
    def v4(self) -> re.Match[str] | None:
        """The parts of a version 4 signature: key, scope, headers and signature."""
        return _V4.fullmatch(self.headers.get("authorization", ""))

    @property
    def key(self) -> str | None:
        """The access key that it claims to be signed with."""
        return self.v4["key"] if self.v4 else self.parameters.get("AWSAccessKeyId")

    def is_signed_with(self, credential: Credential) -> bool:
        v4, signed = self.v4, self.parameters
        given = v4["signature"] if v4 else signed.pop("Signature", "")
        is_v2 = signed.get("SignatureVersion") == "2" and signed.get("SignatureMethod") in DIGESTS
        if not (v4 or is_v2):
            return False
        secret = credential.secret
        due = (
            self._v4(secret, host, path, v4)
            if v4
            else signature_v2(secret, self.method, host, path, signed)
            for host, path in self._addresses(credential)
        )
        return any(is_same_secret(given, one) for one in due)

    def _addresses(self, credential: Credential) -> Iterator[tuple[str, str]]:
        """What the sender may have called this place. A proxy changes both host and path."""
        public = urlsplit(credential.url)
        for host in dict.fromkeys([public.netloc, self.headers.get("host", public.netloc)]):
            for prefix in dict.fromkeys([public.path, ""]):
                yield host, prefix + self.path

    def _v4(self, secret: str, host: str, path: str, told: re.Match[str]) -> str:
        headers = {**self.headers, "host": host}
        lines = [f"{name}:{headers.get(name, '').strip()}" for name in told["headers"].split(";")]
        request = [self.method, quote(path), canonical_query(self.query), *lines, ""]
        request += [told["headers"], hashlib.sha256(self.body).hexdigest()]
        digest = hashlib.sha256("\n".join(request).encode()).hexdigest()
        text = "\n".join(["AWS4-HMAC-SHA256", headers.get("x-amz-date", ""), told["scope"], digest])
        key = f"AWS4{secret}".encode()
        for part in told["scope"].split("/"):
            key = hmac.digest(key, part.encode(), "sha256")
        return hmac.digest(key, text.encode(), "sha256").hex()


def is_same_secret(given: str, due: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), due.encode())
