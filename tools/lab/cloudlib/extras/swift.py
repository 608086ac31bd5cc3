"""Swift with one replica in a folder, behind Keystone, with TempURLs and versioned writes."""

from __future__ import annotations

import getpass

from .. import config
from ..layout import HOST, Lab
from ..processes import Daemon, run_tool

SERVICE_TYPE = "object-store"
PATH = "/v1/AUTH_%(project_id)s"
DEBIAN_PACKAGES: dict[str, str] = {}

_STORES = ("account", "container", "object")
_DEVICE = "disk"
_PIPELINE = (
    "catch_errors gatekeeper proxy_logging memcache listing_formats tempurl authtoken "
    "keystoneauth copy staticweb versioned_writes symlink"
)


def configure(lab: Lab) -> None:
    config.data_folder(lab, f"swift/{_DEVICE}")
    (lab.data / "swift/swift.conf").write_text("[swift-hash]\nswift_hash_path_suffix = lab\n")
    for store in _STORES:
        sections: config.Ini = {
            "DEFAULT": _defaults(lab, f"swift-{store}"),
            "pipeline:main": {"pipeline": f"{store}-server"},
            f"app:{store}-server": {"use": f"egg:swift#{store}"},
        }
        config.write_ini(lab, f"swift-{store}", sections)
    filters: config.Ini = {
        f"filter:{name}": {"use": f"egg:swift#{name}"} for name in _PIPELINE.split()
    }
    filters["filter:authtoken"] = {
        **config.common(lab, "swift")["keystone_authtoken"],
        "paste.filter_factory": "keystonemiddleware.auth_token:filter_factory",
        "delay_auth_decision": True,
    }
    filters["filter:keystoneauth"]["operator_roles"] = "admin, member"
    filters["filter:memcache"]["memcache_servers"] = lab.address("memcached")
    filters["filter:versioned_writes"] |= {
        "allow_versioned_writes": True,
        "allow_object_versioning": True,
    }
    proxy: config.Ini = {
        "DEFAULT": _defaults(lab, "swift"),
        "pipeline:main": {"pipeline": f"{_PIPELINE} proxy-server"},
        "app:proxy-server": {
            "use": "egg:swift#proxy",
            "account_autocreate": True,
            "conn_timeout": 10,
            "node_timeout": 60,
        },
    }
    config.write_ini(lab, "swift-proxy", proxy | filters)


def _defaults(lab: Lab, port: str) -> config.Section:
    return {
        "bind_ip": HOST,
        "bind_port": lab.port(port),
        "workers": 0,
        "user": getpass.getuser(),
        "swift_dir": lab.data / "swift",
        "devices": lab.data / "swift",
        "mount_check": False,
        "container_update_timeout": 30,  # No updater runs, so a listing must not be left behind.
        "conn_timeout": 10,
        "node_timeout": 60,
    }


def set_up(lab: Lab) -> None:
    for store in _STORES:
        builder = [lab.program("swift-ring-builder"), str(lab.data / "swift" / f"{store}.builder")]
        device = f"r1z1-{lab.address(f'swift-{store}')}/{_DEVICE}"
        for step in (["create", "4", "1", "0"], ["add", device, "1"], ["rebalance"]):
            run_tool(lab, "swift-setup", *builder, *step)


def daemons(lab: Lab) -> list[Daemon]:
    ports = {f"swift-{store}": f"swift-{store}" for store in _STORES} | {"swift-proxy": "swift"}
    return [
        Daemon(lab, name, [lab.program(f"{name}-server"), lab.conf(name), "-v"], lab.port(port))
        for name, port in ports.items()
    ]
