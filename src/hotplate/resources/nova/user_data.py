"""Turning `user_data` into what the guest's cloud-init is given."""

from __future__ import annotations

import base64
import hashlib
import json
import re

from hotplate.resources.nova.server_properties import ServerProperties
from hotplate.sdk import Context, ResourceError

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_HEADERS = re.compile(r"(?:[\w-]+:.*\n(?:[ \t].*\n)*)+")
_MOST_ENCODED_BYTES = 65535


async def encoded(context: Context, props: ServerProperties) -> str | None:
    """Return the user data as Nova takes it, or None if there is none."""
    text = await _text(context, props.user_data)
    if props.user_data_format != "RAW":
        text = _for_cloud_init(text, props.admin_user)
    data = base64.b64encode(text.encode()).decode()
    if len(data) > _MOST_ENCODED_BYTES:
        raise ResourceError(
            f"user_data is too long: {len(data)} bytes once encoded, where Nova takes "
            f"{_MOST_ENCODED_BYTES}."
        )
    return data or None


def digest(props: ServerProperties) -> str:
    return hashlib.sha256(props.user_data.encode()).hexdigest()


async def _text(context: Context, user_data: str) -> str:
    config = await context.configs.get(user_data) if _UUID.fullmatch(user_data) else None
    if config is None:
        return user_data
    text = config.get("config") or ""
    return text if isinstance(text, str) else json.dumps(text)


def _for_cloud_init(text: str, admin_user: str | None) -> str:
    parts = []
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


def _part(text: str, filename: str) -> str:
    subtype = "plain"  # cloud-init then goes by the first line.
    if text.startswith("#!"):
        subtype = "x-shellscript"
    elif re.match(r"#cloud-config\s", text):
        subtype = "cloud-config"
    # cloud-init garbles text outside ASCII unless it is encoded, and parsers alter line ends.
    plain = text.isascii() and "\r" not in text
    return (
        f'Content-Type: text/{subtype}; charset="utf-8"\n'
        f"Content-Transfer-Encoding: {'7bit' if plain else 'base64'}\n"
        f'Content-Disposition: attachment; filename="{filename}"\n\n'
    ) + (text if plain else base64.encodebytes(text.encode()).decode())
