"""The configuration file of every service, rewritten on each start."""

from __future__ import annotations

import base64
import configparser
import json
import os
from pathlib import Path

from .layout import COMPUTE_HOSTS, DATABASES, HOST, PASSWORD, REGION, Lab

Section = dict[str, object]
Ini = dict[str, Section]

CLOUDS = {"lab-admin": "admin", "lab": "demo", "lab-other": "other"}


def write_all(lab: Lab) -> None:
    files = {
        "keystone": _keystone(lab),
        "placement": _placement(lab),
        "glance-api": _glance(lab),
        "neutron": _neutron(lab),
        "cinder": _cinder(lab),
        "nova": _nova(lab),
    }
    files |= {f"nova-{host}": _nova_compute(lab, host) for host in COMPUTE_HOSTS}
    for name, sections in files.items():
        write_ini(lab, name, sections)
    _write_mariadb(lab)
    _write_rabbitmq(lab)
    _write_clouds_yaml(lab)


def write_ini(lab: Lab, name: str, sections: Ini) -> None:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_dict(sections)
    with Path(lab.conf(name)).open("w") as file:
        parser.write(file)


def data_folder(lab: Lab, name: str) -> Path:
    path = lab.data / name
    path.mkdir(parents=True, exist_ok=True)
    return path


def _fernet_keys(lab: Lab, name: str) -> Path:
    folder = data_folder(lab, f"keystone/{name}")
    folder.chmod(0o700)
    for key in (folder / "0", folder / "1"):
        if not key.exists():
            key.write_bytes(base64.urlsafe_b64encode(os.urandom(32)))
    return folder


def database(lab: Lab, name: str) -> Section:
    return {"connection": lab.database_url(name), "max_pool_size": 10, "max_overflow": 50}


def credentials(lab: Lab) -> Section:
    return {
        "auth_type": "password",
        "auth_url": f"{lab.url('keystone')}/v3",
        "username": "service",
        "password": PASSWORD,
        "project_name": "service",
        "user_domain_id": "default",
        "project_domain_id": "default",
        "region_name": REGION,
    }


def common(lab: Lab, name: str) -> Ini:
    return {
        "keystone_authtoken": {
            **credentials(lab),
            "www_authenticate_uri": f"{lab.url('keystone')}/v3",
            "memcached_servers": lab.address("memcached"),
            "service_token_roles_required": True,
        },
        "oslo_concurrency": {"lock_path": data_folder(lab, f"{name}/locks")},
        "oslo_messaging_notifications": {"driver": "noop"},
    }


def rpc_defaults(lab: Lab, name: str) -> Section:
    return {
        "host": "lab",
        "my_ip": HOST,
        "state_path": data_folder(lab, name),
        "transport_url": lab.transport_url,
        "control_exchange": name,
        "rpc_response_timeout": 180,
        "graceful_shutdown_timeout": 3,
    }


def _keystone(lab: Lab) -> Ini:
    return {
        "DEFAULT": {"transport_url": lab.transport_url},
        "database": database(lab, "keystone"),
        "cache": {
            "enabled": True,
            "backend": "oslo_cache.memcache_pool",
            "memcache_servers": lab.address("memcached"),
            "memcache_pool_maxsize": 50,
        },
        "identity": {"password_hash_algorithm": "bcrypt", "password_hash_rounds": 4},
        "token": {"provider": "fernet"},
        "fernet_tokens": {"key_repository": _fernet_keys(lab, "token-keys")},
        "fernet_receipts": {"key_repository": _fernet_keys(lab, "token-keys")},
        "credential": {"key_repository": _fernet_keys(lab, "credential-keys")},
        "oslo_messaging_notifications": {"driver": "noop"},
    }


def _placement(lab: Lab) -> Ini:
    return {**common(lab, "placement"), "placement_database": database(lab, "placement")}


def _glance(lab: Lab) -> Ini:
    return {
        **common(lab, "glance"),
        "DEFAULT": {
            "transport_url": lab.transport_url,
            "enabled_backends": "file:file",
            "enabled_import_methods": "[glance-direct,web-download]",
            "worker_self_reference_url": lab.url("glance"),
            "image_cache_dir": data_folder(lab, "glance/cache"),
        },
        "database": database(lab, "glance"),
        "paste_deploy": {
            "flavor": "keystone",
            "config_file": lab.venv / "etc/glance/glance-api-paste.ini",
        },
        # It downloads from loopback alone, where a test's server may have any port.
        "import_filtering_opts": {"allowed_hosts": f"[{HOST}]", "allowed_ports": "[]"},
        "glance_store": {"default_backend": "file"},
        "file": {"filesystem_store_datadir": data_folder(lab, "glance/images")},
        "os_glance_staging_store": {"filesystem_store_datadir": data_folder(lab, "glance/staging")},
        "os_glance_tasks_store": {"filesystem_store_datadir": data_folder(lab, "glance/tasks")},
    }


def _neutron(lab: Lab) -> Ini:
    quotas = "network subnet port router floatingip security_group security_group_rule rbac_policy"
    return {
        **common(lab, "neutron"),
        "DEFAULT": {
            **rpc_defaults(lab, "neutron"),
            "my_ipv6": "::1",
            "api_paste_config": lab.venv / "etc/neutron/api-paste.ini",
            "core_plugin": "ml2",
            "service_plugins": "router,qos,trunk,segments,port_forwarding",
            # There are no L2, L3 or DHCP agents to schedule to or to talk to.
            "rpc_workers": 0,
            "dhcp_agent_notification": False,
            "network_auto_schedule": False,
            "router_auto_schedule": False,
        },
        "database": database(lab, "neutron"),
        "nova": credentials(lab),
        "placement": credentials(lab),
        "quotas": {"default_quota": -1, **{f"quota_{name}": -1 for name in quotas.split()}},
        "ml2": {
            "mechanism_drivers": "lab",
            "type_drivers": "flat,vlan,vxlan",
            "project_network_types": "vxlan",
            "extension_drivers": "port_security,qos",
        },
        "ml2_type_flat": {"flat_networks": "*"},
        "ml2_type_vlan": {"network_vlan_ranges": "physnet1"},
        "ml2_type_vxlan": {"vni_ranges": "1:2000"},
    }


def _cinder(lab: Lab) -> Ini:
    quotas = "volumes snapshots gigabytes groups backups backup_gigabytes"
    return {
        **common(lab, "cinder"),
        "DEFAULT": {
            **rpc_defaults(lab, "cinder"),
            **{f"quota_{name}": -1 for name in quotas.split()},
            "api_paste_config": lab.venv / "etc/cinder/api-paste.ini",
            "resource_query_filters_file": lab.venv / "etc/cinder/resource_filters.json",
            "osapi_volume_listen": HOST,
            "enabled_backends": "fake",
            "periodic_fuzzy_delay": 0,
            "service_down_time": 180,
        },
        "database": database(lab, "cinder"),
        "nova": credentials(lab),
        "service_user": {**credentials(lab), "send_service_user_token": True},
        "fake": {
            "volume_driver": "lab_cinder.LabVolumeDriver",
            "volume_backend_name": "fake",
            "target_helper": "fake",
            "target_ip_address": HOST,
        },
    }


def _nova(lab: Lab) -> Ini:
    quotas = "instances cores ram key_pairs server_groups server_group_members"
    return {
        **common(lab, "nova"),
        "DEFAULT": {
            **rpc_defaults(lab, "nova"),
            "compute_driver": "lab_nova.LabDriver",
            "allow_resize_to_same_host": True,
            "reclaim_instance_interval": lab.reclaim_seconds,
            "block_device_allocate_retries": 300,
            "block_device_allocate_retries_interval": 1,
            "manager_shutdown_timeout": 0,
            "periodic_fuzzy_delay": 0,
            "service_down_time": 180,
        },
        "api_database": database(lab, "nova_api"),
        "database": database(lab, "nova_cell1"),
        "wsgi": {"api_paste_config": lab.venv / "etc/nova/api-paste.ini"},
        "conductor": {"workers": 1},
        "scheduler": {"workers": 1},
        "quota": dict.fromkeys(quotas.split(), -1),
        "neutron": credentials(lab),
        "placement": credentials(lab),
        "cinder": {**credentials(lab), "os_region_name": REGION},
        "service_user": {**credentials(lab), "send_service_user_token": True},
    }


def _nova_compute(lab: Lab, host: str) -> Ini:
    sections = _nova(lab)
    del sections["api_database"], sections["database"]  # A compute host goes through the conductor.
    state = data_folder(lab, host)
    sections["DEFAULT"] |= {"host": host, "state_path": state, "instances_path": state}
    return sections


def _write_mariadb(lab: Lab) -> None:
    statements = [f"CREATE USER IF NOT EXISTS lab@'{HOST}' IDENTIFIED BY '{PASSWORD}';"]
    for name in DATABASES:
        statements.append(f"CREATE DATABASE IF NOT EXISTS {name} CHARACTER SET utf8;")
        statements.append(f"GRANT ALL ON {name}.* TO lab@'{HOST}';")
    (lab.etc / "mariadb-init.sql").write_text("\n".join(statements) + "\n")
    options = [
        "[mariadbd]",
        f"datadir = {lab.data / 'mariadb'}",
        # Relative to the data folder, because socket paths have a short length limit.
        "socket = mariadb.sock",
        f"bind-address = {HOST}",
        f"port = {lab.port('mariadb')}",
        "skip-name-resolve",
        "max-connections = 1000",
        "innodb-buffer-pool-size = 256M",
        "innodb-file-per-table = 0",
        "innodb-flush-log-at-trx-commit = 0",
        "innodb-doublewrite = 0",
    ]
    if os.geteuid() == 0:
        options.append("user = root")
    Path(lab.conf("mariadb")).write_text("\n".join(options) + "\n")


def _write_rabbitmq(lab: Lab) -> None:
    data_folder(lab, "rabbitmq")
    (lab.etc / "rabbitmq-plugins").write_text("[].\n")
    (lab.etc / "rabbitmq-env.conf").write_text("")
    Path(lab.conf("rabbitmq")).write_text(
        f"listeners.tcp.1 = {lab.address('rabbitmq')}\n"
        f"distribution.listener.interface = {HOST}\n"
        f"default_user = lab\ndefault_pass = {PASSWORD}\n"
    )


def _write_clouds_yaml(lab: Lab) -> None:
    clouds = {
        cloud: {
            "region_name": REGION,
            "identity_api_version": "3",
            "auth": {
                "auth_url": f"{lab.url('keystone')}/v3",
                "username": account,
                "password": PASSWORD,
                "project_name": account,
                "user_domain_id": "default",
                "project_domain_id": "default",
            },
        }
        for cloud, account in CLOUDS.items()
    }
    # JSON is valid YAML, and the standard library can write it.
    lab.clouds_yaml.write_text(json.dumps({"clouds": clouds}, indent=2) + "\n")
