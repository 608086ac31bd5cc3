"""Octavia's API and worker. Its ports and security groups are real, and its amphorae pretend."""

from __future__ import annotations

from .. import config
from ..layout import HOST, Lab
from ..processes import Daemon, api_daemon, run_tool, worker_daemon

SERVICE_TYPE = "load-balancer"
PATH = ""
DEBIAN_PACKAGES = {"openssl": "/usr/bin/openssl"}

_ENTRY_POINTS = """\
[octavia.compute.drivers]
lab = lab_octavia:LabComputeDriver
[octavia.amphora.drivers]
lab = lab_octavia:LabAmphoraDriver
"""


def configure(lab: Lab) -> None:
    folder = config.data_folder(lab, "octavia")
    sections: config.Ini = {
        **config.common(lab, "octavia"),
        "DEFAULT": config.rpc_defaults(lab, "octavia"),
        "database": config.database(lab, "octavia"),
        "oslo_messaging": {"topic": "octavia_prov"},
        "service_auth": config.credentials(lab),
        "neutron": config.credentials(lab),
        "api_settings": {"bind_host": HOST, "api_base_uri": lab.url("octavia")},
        "controller_worker": {
            "workers": 1,
            "client_ca": folder / "ca.pem",
            "amphora_driver": "lab",
            "compute_driver": "lab",
            "image_driver": "image_noop_driver",
            "network_driver": "allowed_address_pairs_driver",
            "amp_active_wait_sec": 1,
            "event_notifications": False,
        },
        "certificates": {
            "cert_manager": "noop_cert_manager",  # Any reference stands for a certificate.
            "ca_certificate": folder / "ca.pem",
            "ca_private_key": folder / "ca.key",
        },
    }
    config.write_ini(lab, "octavia", sections)
    info = next(lab.venv.glob("lib/python3.*/site-packages")) / "lab_octavia-0.dist-info"
    info.mkdir(exist_ok=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: lab-octavia\nVersion: 0\n")
    (info / "RECORD").write_text("")
    (info / "entry_points.txt").write_text(_ENTRY_POINTS)


def set_up(lab: Lab) -> None:
    folder = config.data_folder(lab, "octavia")
    authority = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "3650"]
    files = ["-keyout", str(folder / "ca.key"), "-out", str(folder / "ca.pem")]
    run_tool(lab, "octavia-setup", *authority, "-subj", "/CN=lab", *files)
    manage = [lab.program("octavia-db-manage"), "--config-file", lab.conf("octavia")]
    run_tool(lab, "octavia-setup", *manage, "upgrade", "head")


def daemons(lab: Lab) -> list[Daemon]:
    return [
        api_daemon(lab, "octavia", "octavia.wsgi.api", f"--config-file={lab.conf('octavia')}"),
        worker_daemon(lab, "octavia-worker", "octavia-worker", "octavia"),
    ]
