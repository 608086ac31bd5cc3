"""From a file's bytes to its text."""

from __future__ import annotations

import base64
import codecs
import re

from hotplate.problems import Position

_ENCODINGS = (  # UTF-32's little-endian mark starts with UTF-16's.
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)
_BASE64_LINES = re.compile(r"(?:[A-Za-z0-9+/=]{4,76}+\n)++")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_LONGEST_SCRIPT = 2**17


class Unloadable(Exception):
    """Its text completes the sentence "Cannot read the file: …"."""

    def __init__(self, cause: str, position: Position | None = None) -> None:
        super().__init__(cause)
        self.position = position


def decode(key: str, content: bytes, must_be_text: bool) -> str:
    encoding = _marked_encoding(content) or "utf-8-sig"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        if not must_be_text:
            return base64.encodebytes(content).decode()  # As Heat's client sends it.
        before = error.object[: error.start]
        position = Position(key, before.count(b"\n") + 1, len(before) - before.rfind(b"\n"))
        cause = f"line {position.line} is not valid text, so save the file as UTF-8"
        raise Unloadable(cause, position) from None
    return text if "\0" in text else text.replace("\r\n", "\n")


def is_encoded_text(text: str) -> bool:
    """Whether a file is in Base64 only because it was saved in another encoding than UTF-8."""
    if len(text) > _LONGEST_SCRIPT or not _BASE64_LINES.fullmatch(text):
        return False
    content = b""
    try:
        (content := base64.b64decode(text)).decode()
    except UnicodeDecodeError:
        return bool(_marked_encoding(content)) or (
            b"\n" in content and not _CONTROL.search(content)
        )
    except ValueError:
        pass
    return False


def _marked_encoding(content: bytes) -> str | None:
    return next((name for marks, name in _ENCODINGS if content.startswith(marks)), None)
