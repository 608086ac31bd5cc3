"""User data as a MIME message for cloud-init."""

from __future__ import annotations

import base64
import hashlib
import json
import re
from collections.abc import Mapping

_HEADERS = re.compile(r"(?:[\w-]+:.*\n(?:[ \t].*\n)*)+")

# cloud-init runs this on the guest, under Python 2 on old images. A `write_files` setting would be
# lost when the user's cloud-config has one too.
_FILE_WRITER = """\
#part-handler
import os

FOLDER = "/var/lib/heat-cfntools"


def list_types():
    return ["text/x-cfninitdata"]


def handle_part(data, content_type, filename, payload):
    if content_type not in list_types():
        return
    if not os.path.isdir(FOLDER):
        os.makedirs(FOLDER, 0o700)
    path = os.path.join(FOLDER, os.path.basename(filename))
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
    with os.fdopen(os.open(path, flags, 0o600), "wb") as file:
        file.write(payload if isinstance(payload, bytes) else payload.encode("utf-8"))
"""


def wrapped(text: str, files: Mapping[str, str], admin_user: str | None) -> str:
    parts = [_part(_FILE_WRITER, "file-writer.py", "part-handler")] if files else []
    parts += [_part(content, name, "x-cfninitdata") for name, content in files.items()]
    if admin_user:
        user = json.dumps({"name": admin_user})
        parts.append(_part(f"#cloud-config\nuser: {user}\n", "admin-user"))
    if text:
        # A MIME message is a valid part as it stands, and cloud-init looks inside.
        parts.append(text if _is_mime(text) else _part(text, "user-data"))
    if not parts:
        return ""
    # A hash of the parts cannot occur within them.
    boundary = hashlib.sha256("".join(parts).encode()).hexdigest()[:32]
    head = f'Content-Type: multipart/mixed; boundary="{boundary}"\nMIME-Version: 1.0\n\n'
    return head + "".join(f"--{boundary}\n{part}\n" for part in parts) + f"--{boundary}--\n"


def _is_mime(text: str) -> bool:
    headers = _HEADERS.match(text)
    return bool(headers and re.search(r"^content-type:", headers[0], re.IGNORECASE | re.MULTILINE))


def _subtype_of(text: str) -> str:
    if text.startswith("#!"):
        return "x-shellscript"
    # With "plain", cloud-init goes by the first line.
    return "cloud-config" if re.match(r"#cloud-config\s", text) else "plain"


def _part(text: str, filename: str, subtype: str | None = None) -> str:
    # cloud-init garbles text outside ASCII unless it is encoded, and parsers alter line ends.
    plain = text.isascii() and "\r" not in text
    return (
        f'Content-Type: text/{subtype or _subtype_of(text)}; charset="utf-8"\n'
        f"Content-Transfer-Encoding: {'7bit' if plain else 'base64'}\n"
        f'Content-Disposition: attachment; filename="{filename}"\n\n'
    ) + (text if plain else base64.encodebytes(text.encode()).decode())
