"""Names, metadata and access lists, as Swift takes and shows them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from hotplate.sdk import Invalid, is_known

_KEY = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_REFERRER = re.compile(r"\.(?:r|ref|referer|referrer)\s*:\s*(-?)\s*(?:\*(?=.))?\s*")


def check_container_name(name: str | None, *path: str) -> Iterator[Invalid]:
    if name and ("/" in name or "\0" in name or name in (".", "..")):
        yield Invalid("A container's name has no slash or NUL, and is not . or ..", path)


def check_text(value: Any, *path: str | int) -> Iterator[Invalid]:
    if isinstance(value, dict | list) or (is_known(value) and _CONTROL.search(str(value))):
        yield Invalid("Swift keeps this in a header, so it must be one line of text.", path)


def check_metadata(pairs: list[tuple[Any, Any]], name: str) -> Iterator[Invalid]:
    if not all(_KEY.fullmatch(str(key)) for key, _ in pairs):
        message = f"Swift keeps each key of {name} in a header's name, which has no spaces, "
        yield Invalid(message + "colons, brackets or characters beyond ASCII.", (name,))
    if len({header("", key) for key, _ in pairs}) < len(pairs):
        message = f"Two keys of {name} are the same to Swift, which ignores case and reads _ as -."
        yield Invalid(message, (name,))
    for _, value in pairs:
        yield from check_text(value, name)


def header(prefix: str, key: Any) -> str:
    # Swift drops a header with an underscore, or makes a hyphen of it, depending on its version.
    return prefix + str(key).lower().replace("_", "-")


def headers(prefix: str, metadata: Mapping[str, Any]) -> dict[str, str]:
    texts = {key: "" if value is None else str(value).strip() for key, value in metadata.items()}
    return {header(prefix, key): text for key, text in texts.items() if text}


def acl(text: str | None) -> str:
    entries = filter(None, map(str.strip, (text or "").split(",")))
    return ",".join(
        f".r:{found[1]}{entry[found.end() :]}" if (found := _REFERRER.match(entry)) else entry
        for entry in entries
    )
