"""A request as data, and spoiling one with the values that schemas do not think of."""

import contextlib
import copy
import json
import re
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote, unquote

from keystoneclient.contrib.ec2.utils import Ec2Signer

NO_BODY = "no body"

_DIGITS = "\ue000"  # Stands for a number that Python refuses to write.
_TEXTS = (
    *("", " ", "\0", "a\0b", "\ud800", "a\udfffb", "\r\nX: y", "😀", "İ", "²", "٣", "\x85", "\x01"),
    *("/", "a/b", "..", "%", "{x}", "(", "*", "'\"", "<a>", "[", "#", "?", "http://[", "arn:"),
    *("-1", "0", "nan", "inf", "1e999", str(2**31), str(2**63), "9" * 5000, "null", "{}", "[]"),
    "".join(chr(0x4E00 + n * n % 9973) for n in range(1500)),  # It compresses too little to index.
)
_NUMBERS = (0, -1, 0.5, 2**31, 2**63, -(2**63) - 1, 10**400, 1e308, float("inf"), float("nan"))
_OTHERS = (None, True, False, _DIGITS, [], {}, [None], [[]], [{}], [1, "a"], {"": None})
_OTHERS += ({"a": {"b": [1]}}, {"\0": "\0"}, ["\0"], {"a": float("nan")}, {"get_param": "absent"})
_HEADERS = ("X-Auth-Token", "Content-Type", "Accept", "Origin", "Cookie", "Authorization", "Host")
_HEADERS += ("X-OpenStack-Request-Id", "X-Hotplate-Console", "X-Forwarded-Proto", "If-None-Match")
_HEADER_VALUES = (
    "",
    "\xff\xfe",
    "a" * 5000,
    "[",
    "http://[",
    "a:b:c",
    "a:99999",
    ";=;",
    '"',
    "%00",
)
_HEADER_VALUES += ("hotplate-guest-", "hotplate-guest-\xe9-\xe9", "AWS4-HMAC-SHA256 Credential=/")


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    blanks: dict = field(default_factory=dict)
    query: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    body: Any = NO_BODY
    is_form: bool = False
    secret: str | None = None  # With which a guest signs it.

    def send(self, client):
        path = re.sub(r"{(\w+)}", lambda blank: _escaped(self.blanks[blank[1]]), self.path)
        query = _form(self.query | self._signature(client.base_url.netloc.decode(), path))
        headers = {name: value.encode("latin-1") for name, value in self.headers.items()}
        url = f"{path}?{query}" if query else path
        return client.request(self.method, url[:60_000], headers=headers, content=self._content())

    def spoilt(self, rng):
        """Return it with one value, or one key, replaced."""
        parts = ["blanks"] * bool(self.blanks) + ["query"] * 2 * bool(self.query)
        part = rng.choice([*parts, *["body"] * 6 * (self.body is not NO_BODY), "headers"])
        if part == "headers":
            odd = {rng.choice(_HEADERS): rng.choice(_HEADER_VALUES)}
            return replace(self, headers=self.headers | odd)
        holder = {"whole": copy.deepcopy(getattr(self, part))}
        places = list(_places(holder))[part != "body" :]
        # Or nearly all would land in a template, which has its own fuzzer.
        weights = [0.4**depth for _, _, depth in places]
        ((container, key, _),) = rng.choices(places, weights)
        odd = rng.choice(rng.choice([_TEXTS, _TEXTS, _NUMBERS, _OTHERS]))
        is_key_free = part == "body" and isinstance(container, dict) and container is not holder
        if is_key_free and rng.random() < 0.2:
            container[rng.choice(_TEXTS)] = container.pop(key)
        else:
            container[key] = odd
        return replace(self, **{part: holder["whole"]})

    def _signature(self, host, path):
        texts = {key: str(one) for key, one in self.query.items()}
        signed = {"params": texts, "verb": self.method, "host": host, "path": unquote(path)}
        with contextlib.suppress(Exception):  # It refuses much of what has been spoilt.
            return {"Signature": Ec2Signer(self.secret).generate(signed)} if self.secret else {}
        return {}

    def _content(self):
        if self.body is NO_BODY or isinstance(self.body, bytes):
            return None if self.body is NO_BODY else self.body
        if self.is_form and isinstance(self.body, dict):
            return _form(self.body)
        return json.dumps(self.body, default=repr).replace(json.dumps(_DIGITS), "9" * 5000)


def _places(data, depth=0):
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield data, key, depth or 2
            yield from _places(data[key], depth + 1)


def _escaped(value):
    text = value if isinstance(value, str) else json.dumps(value, default=repr)
    return quote(text, safe="", errors="surrogatepass").replace(".", "%2E")


def _form(fields):
    listed = {key: one if isinstance(one, list) else [one] for key, one in fields.items()}
    return "&".join(f"{_escaped(key)}={_escaped(one)}" for key in listed for one in listed[key])
