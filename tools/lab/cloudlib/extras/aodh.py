"""Aodh's API, evaluator and notifier. The measurements are pretend: see `lab_aodh.py`."""

from __future__ import annotations

import shutil

from .. import config
from ..layout import Lab
from ..processes import Daemon, api_daemon, run_tool, worker_daemon

SERVICE_TYPE = "alarming"
PATH = ""
DEBIAN_PACKAGES: dict[str, str] = {}


def configure(lab: Lab) -> None:
    sections = {
        **config.common(lab, "aodh"),
        "DEFAULT": {"transport_url": lab.transport_url, "control_exchange": "aodh"},
        "database": config.database(lab, "aodh"),
        "service_credentials": config.credentials(lab),
        "evaluator": {"evaluation_interval": 5},
    }
    config.write_ini(lab, "aodh", sections)
    # Its token middleware ignores --config-file, but looks in its home: the lab's data folder.
    shutil.copyfile(lab.conf("aodh"), lab.data / "aodh.conf")


def set_up(lab: Lab) -> None:
    run_tool(lab, "aodh-setup", lab.program("aodh-dbsync"), f"--config-file={lab.conf('aodh')}")


def daemons(lab: Lab) -> list[Daemon]:
    option = f"--config-file={lab.conf('aodh')}"
    return [
        api_daemon(lab, "aodh", "lab_aodh", option),
        Daemon(lab, "aodh-evaluator", [lab.program("python"), "-m", "lab_aodh", option]),
        worker_daemon(lab, "aodh-notifier", "aodh-notifier", "aodh"),
    ]
