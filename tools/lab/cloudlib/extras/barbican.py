"""Barbican's API, with the simple crypto plug-in. It fills orders itself, with no worker."""

from __future__ import annotations

import base64
import os
import shutil

from .. import config
from ..layout import Lab
from ..processes import Daemon, api_daemon, run_tool

SERVICE_TYPE = "key-manager"
PATH = ""
DEBIAN_PACKAGES: dict[str, str] = {}


def configure(lab: Lab) -> None:
    # It takes no --config-file, but looks in its home, which is the lab's data folder.
    home = config.data_folder(lab, ".barbican")
    key = home / "kek"
    if not key.exists():
        key.write_bytes(base64.urlsafe_b64encode(os.urandom(32)))
    sections = {
        **config.common(lab, "barbican"),
        "DEFAULT": {"host_href": lab.url("barbican"), "transport_url": lab.transport_url},
        "database": config.database(lab, "barbican"),
        "simple_crypto_plugin": {"kek": key.read_text()},
    }
    config.write_ini(lab, "barbican", sections)
    shutil.copyfile(lab.conf("barbican"), home / "barbican.conf")


def set_up(lab: Lab) -> None:
    run_tool(lab, "barbican-setup", lab.program("barbican-manage"), "db", "upgrade")


def daemons(lab: Lab) -> list[Daemon]:
    return [api_daemon(lab, "barbican", "lab_barbican")]
