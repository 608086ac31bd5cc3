"""Designate with its fake backend. Its own MiniDNS stands in for the name servers."""

from __future__ import annotations

import json
import shutil

from .. import config
from ..layout import HOST, Lab
from ..processes import Daemon, api_daemon, run_tool, worker_daemon

SERVICE_TYPE = "dns"
PATH = ""
DEBIAN_PACKAGES: dict[str, str] = {}

_CONF = "designate/designate"  # The API reads fixed names from a folder.
_ROLES = ("central", "mdns", "worker", "producer")


def configure(lab: Lab) -> None:
    folder = lab.etc / "designate"
    folder.mkdir(exist_ok=True)
    shutil.copyfile(lab.venv / "etc/designate/api-paste.ini", folder / "api-paste.ini")
    sections: config.Ini = {
        **config.common(lab, "designate"),
        "DEFAULT": {**config.rpc_defaults(lab, "designate"), "quota_zones": 1000},
        "storage:sqlalchemy": config.database(lab, "designate"),
        "service:api": {"api_base_uri": lab.url("designate")},
        "service:mdns": {"listen": lab.address("designate-mdns"), "threads": 10},
        "service:worker": {"poll_delay": 0, "poll_retry_interval": 1, "poll_max_retries": 2},
        "service:producer": {"enabled_tasks": "increment_serial,delayed_notify"},
        "producer_task:increment_serial": {"interval": 2},
        "producer_task:delayed_notify": {"interval": 2},
    }
    for role in _ROLES:
        sections.setdefault(f"service:{role}", {})["workers"] = 1
    config.write_ini(lab, _CONF, sections)
    mdns = {"host": HOST, "port": lab.port("designate-mdns")}
    pool = {
        "name": "default",
        "ns_records": [{"hostname": "ns1.lab.invalid.", "priority": 1}],
        "nameservers": [mdns],
        "targets": [{"type": "fake", "masters": [mdns], "options": mdns}],
    }
    (folder / "pools.yaml").write_text(json.dumps([pool]))


def set_up(lab: Lab) -> None:
    manage = [lab.program("designate-manage"), "--config-file", lab.conf(_CONF)]
    run_tool(lab, "designate-setup", *manage, "database", "sync")
    central = _worker(lab, "central")  # The pool is written through it.
    central.start()
    central.wait(lambda: "Starting central service" in central.log.read_text(errors="replace"))
    pools = str(lab.etc / "designate/pools.yaml")
    run_tool(lab, "designate-setup", *manage, "pool", "update", "--file", pools)


def daemons(lab: Lab) -> list[Daemon]:
    folder = str(lab.etc / "designate")
    return [
        api_daemon(lab, "designate", "designate.wsgi.api", OS_DESIGNATE_CONFIG_DIR=folder),
        *(_worker(lab, role) for role in _ROLES),
    ]


def _worker(lab: Lab, role: str) -> Daemon:
    return worker_daemon(lab, f"designate-{role}", f"designate-{role}", _CONF)
