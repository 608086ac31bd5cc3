"""Takes known secrets out of text that no flag has followed, such as a service's error."""

from __future__ import annotations

import base64
import html
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

from hotplate.planning.decisions import Desired
from hotplate.records import Instance, Stack
from hotplate.values import MASK, leaves

# Masking anything shorter would garble messages, and show where the secret's letters are.
_SHORTEST_SECRET = 4
_LONGEST_PASSWORD = 256  # What is longer is a script or a key, which no URL or page quotes.
_CUT_OFF = "…"
_BASE64 = re.compile(r"([A-Za-z0-9+/]{16,})(=*)")


class Redactor:
    def __init__(self, instances: Iterable[Instance] = (), stacks: Iterable[Stack] = ()) -> None:
        self._learnt: set[str] = set()
        self._texts: set[str] = set()
        self.learn(secret for one in instances for secret in secret_values(one))
        self.learn_parameters(stacks)

    def learn(self, secrets: Iterable[Any]) -> None:
        texts = {str(leaf) for leaf in leaves(list(secrets)) if type(leaf) in (str, int, float)}
        for text in texts - self._learnt:
            if len(text) >= _SHORTEST_SECRET:
                self._learnt.add(text)
                self._texts.update(filter(None, _spellings(text)))

    def learn_parameters(self, stacks: Iterable[Stack]) -> None:
        values = (value for one in stacks for value in one.summary.parameters.values())
        self.learn(value.data for value in values if value.secret)

    def within(self, data: Any) -> Any:
        """Return the data with the secrets taken out of its values."""
        if isinstance(data, dict):
            return {key: self.within(item) for key, item in data.items()}
        if isinstance(data, list):
            return list(map(self.within, data))
        if type(data) in (int, float):
            return MASK if str(data) in self._texts else data
        return self(data) if isinstance(data, str) else data

    def __call__(self, message: str) -> str:
        if not message or not self._texts:
            return message
        message = _BASE64.sub(self._unless_it_holds_one, message)
        kept, cut, rest = message.rpartition(_CUT_OFF)
        if cut:
            message = self._without_beginning(kept) + cut + rest
        for text in sorted((t for t in self._texts if t in message), key=len, reverse=True):
            message = message.replace(text, MASK)
        return message

    def _without_beginning(self, kept: str) -> str:
        """A long message is cut short, which may be in the middle of a secret."""
        starts = (start for text in self._texts for start in _beginnings(text, kept))
        return kept if (start := min(starts, default=None)) is None else kept[:start] + MASK

    def _unless_it_holds_one(self, encoded: re.Match[str]) -> str:
        """Nova quotes user data as it was sent, in Base64."""
        digits = encoded[1][:-1] if len(encoded[1]) % 4 == 1 else encoded[1]
        decoded = base64.b64decode(digits + "==").decode(errors="ignore")
        if encoded.string.startswith(_CUT_OFF, encoded.end()):
            decoded += _CUT_OFF
        return encoded[0] if self(decoded) == decoded else MASK


def secret_values(holder: Instance | Desired) -> list[Any]:
    """A nested stack's are left to its resources: a group's one secret is not all of its member."""
    return [] if holder.is_nest else [holder.properties.get(n) for n in holder.secret_properties]


def _spellings(text: str) -> Iterator[str]:
    escaped = {text, repr(text)[1:-1], json.dumps(text)[1:-1]}
    if len(text) <= _LONGEST_PASSWORD:
        raw = text.encode(errors="replace")
        escaped |= {quote(raw), quote(raw, safe=""), quote_plus(raw), html.escape(text)}
        escaped |= {base64.b64encode(raw).decode(), json.dumps(text, ensure_ascii=False)[1:-1]}
        escaped.add(repr(text + '"')[1:-2])  # As within a text that has both kinds of quote.
    for spelling in escaped:
        yield from (spelling, " ".join(spelling.split()))  # A cloud's error is put on one line.


def _beginnings(secret: str, text: str) -> Iterator[int]:
    """Yield each place from which the rest of the text is how the secret begins."""
    start = max(0, len(text) - len(secret)) - 1
    while (start := text.find(secret[:_SHORTEST_SECRET], start + 1)) >= 0:
        if secret.startswith(text[start:]):
            yield start
