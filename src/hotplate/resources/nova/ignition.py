"""User data for Ignition, which Fedora CoreOS and Flatcar run in place of cloud-init."""

from __future__ import annotations

import json
from collections.abc import Mapping
from urllib.parse import quote

from hotplate.sdk import ResourceError

_FOLDERS = ("/var/lib/heat-cfntools", "/var/lib/cloud/data")
_METADATA = "cfn-init-data"


def with_files(text: str, files: Mapping[str, str]) -> str | None:
    """Return an Ignition config that also writes the metadata. None: the text is no such config."""
    try:
        config = json.loads(text)
        version = config["ignition"]["version"]
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    if _METADATA not in files:
        return text
    entry = {"mode": 0o600, "contents": {"source": f"data:,{quote(files[_METADATA])}"}}
    entry |= {"filesystem": "root"} if str(version).startswith("2.") else {"overwrite": True}
    try:
        config.setdefault("storage", {}).setdefault("files", []).extend(
            {"path": f"{folder}/{_METADATA}", **entry} for folder in _FOLDERS
        )
    except AttributeError:
        raise ResourceError(
            "user_data is an Ignition config, so its storage must be a map, with a list of files."
        ) from None
    return json.dumps(config)
