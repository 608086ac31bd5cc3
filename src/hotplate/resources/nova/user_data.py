"""Turning `user_data` into what the guest is given."""

from __future__ import annotations

import base64
import hashlib
import json
import re
from urllib.parse import urlsplit

from hotplate.resources.common.config_text import config_text
from hotplate.resources.nova import cloud_init, ignition
from hotplate.resources.nova.server_properties import ServerProperties
from hotplate.resources.software import polling
from hotplate.sdk import Context, ResourceError

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_MOST_ENCODED_BYTES = 65535


async def encoded(context: Context, props: ServerProperties) -> str | None:
    """Return the user data as Nova takes it, or None if there is none."""
    text = await _text(context, props.user_data)
    if props.user_data_format != "RAW":
        files = _guest_files(context, props)
        for_ignition = ignition.with_files(text, files)
        if for_ignition and props.admin_user:
            raise ResourceError(
                "Neither admin_user nor AWS::EC2::Instance works with an Ignition config, which "
                "has no default user to name."
            )
        text = for_ignition or cloud_init.wrapped(text, files, props.admin_user)
    return _within_limit(text)


async def check_length(context: Context, props: ServerProperties) -> None:
    """Refuse what is too long even before it is wrapped, which needs the server's own record."""
    _within_limit(await _text(context, props.user_data))


def _within_limit(text: str) -> str | None:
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
    return user_data if config is None else config_text(config)


def _guest_files(context: Context, props: ServerProperties) -> dict[str, str]:
    """Return, by name, the files that os-collect-config and cfn-init start from."""
    if props.takes_deployments:
        own = {"os-collect-config": polling.settings(context, props), "deployments": []}
        return {"cfn-init-data": json.dumps({**context.metadata, **own})}
    if not context.metadata:
        return {}
    url = context.credential().cfn_url
    boto = [
        "[Boto]",
        f"is_secure = {int(urlsplit(url).scheme == 'https')}",
        "https_validate_certificates = 1",
        "cfn_region_name = heat",
        f"cfn_region_endpoint = {urlsplit(url).hostname}",
    ]
    return {
        "cfn-init-data": json.dumps(context.metadata),
        "cfn-metadata-server": url,
        "cfn-boto-cfg": "\n".join(boto),
    }
