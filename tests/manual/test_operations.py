"""An operator follows docs/operations.md, with names and addresses of their own."""

import contextlib
import os
import re
import shlex
import subprocess
import textwrap
from urllib.parse import urlsplit

import httpx
import pytest

from hotplate.sandbox import Sandbox
from tests.contract.client import RealWire
from tests.manual.pages import commands_of, page_named
from tests.support import postgres as database
from tests.support.clients import Clients
from tests.support.command import Shell
from tests.support.heat_api import got, hot
from tests.support.server import wait_until
from tests.support.templates import stack
from tests.tenancy.accounts import Accounts, group, unique

PAGE = page_named("operations.md")


def block(first_line):
    (found,) = re.findall(rf"^ {{4}}{first_line}\n(?: {{4}}.*\n)+", PAGE.read_text(), re.MULTILINE)
    return textwrap.dedent(found)


def shown(pattern):
    return [one.text for one in commands_of(PAGE) if re.search(pattern, one.text)]


def test_a_database_is_made_and_served(postgres, shell):
    for command in block("pip install .*").splitlines()[1:]:
        program, *arguments = command.replace("hotplate", "operator").split()
        subprocess.run(
            [database.programs() / program, *arguments],
            env=postgres.superusers_environ(),
            input="PASSWORD\n" * 2,
            text=True,
            check=True,
            start_new_session=True,  # With no terminal, the prompt reads the input.
        )
    for command in shown("^export "):
        name, value = command.removeprefix("export ").split("=")
        value = value.replace("hotplate", "operator").replace("...", "0f" * 32)
        shell.env[name] = value.replace("db.example.org", f"127.0.0.1:{postgres.port}")
    settings = block("# /etc/hotplate/hotplate.toml").replace('"hotplate"', '"sandbox"')
    shell.write("hotplate.toml", settings.replace("192.0.2.11", "127.0.0.1"))
    (serve,) = shown("^hotplate serve")
    url = shell.serve(*serve.split()[2:]).url

    assert httpx.get(f"{url}/healthcheck", trust_env=False).status_code == 200
    refused = httpx.get(f"{url}/v1/any/stacks", trust_env=False)
    assert refused.headers["www-authenticate"].startswith("Keystone")
    assert postgres.sql("SELECT count(*) FROM roots", shell.env["HOTPLATE_DATABASE"]) == [(0,)]


def test_keystone_is_set_up_and_a_member_finds_the_server(request, tmp_path, monkeypatch):
    if not request.config.getoption("--real-cloud"):
        pytest.skip("the openstack command needs a Keystone with an address")
    monkeypatch.setenv("OS_CLOUD", f"{os.environ['OS_CLOUD']}-admin")
    # A service of the type `orchestration` would get the requests of the cloud's other users.
    name, kind = unique("hotplate"), unique("orchestration")
    with contextlib.ExitStack() as closing:
        accounts = closing.enter_context(contextlib.closing(Accounts(RealWire())))
        admin = closing.enter_context(contextlib.closing(Clients(tmp_path, dict(os.environ))))
        shell = closing.enter_context(contextlib.closing(Shell(tmp_path)))
        for command in shown("^openstack "):
            command = command.replace("hotplate", name).replace("orchestration", kind)
            admin.run(command.replace("--password-prompt", f"--password {Sandbox.PASSWORD}"))
            if (noun := shlex.split(command)[1]) in ("user", "service"):
                closing.callback(admin.run, f"openstack {noun} delete {name}")
        entry = block("clouds:").replace("username: hotplate", f"username: {name}")
        entry = entry.replace("https://keystone.example.org/v3", accounts.keystone.url)
        shell.write("clouds.yaml", entry.replace("PASSWORD", Sandbox.PASSWORD))
        url = shell.serve("--auth", "keystone", "--cloud", "hotplate").url

        member = accounts.user(accounts.project())
        catalog = member.keystone.get("/auth/catalog").json["catalog"]
        ((endpoint,),) = [one["endpoints"] for one in catalog if one["type"] == kind]
        base, headers = url + urlsplit(endpoint["url"]).path, {"X-Auth-Token": member.token}
        client = closing.enter_context(
            httpx.Client(base_url=base, headers=headers, trust_env=False)
        )
        body = {"stack_name": "first", "template": hot(stack(g=group("made")))}
        made = got(client.post("/stacks", json=body), 201)["stack"]
        wait_until(lambda: member.makers() == {"made": member.user_id})
        got(client.delete(f"/stacks/first/{made['id']}"), 204)
        wait_until(lambda: not member.makers() and not accounts.trusts(member.project_id))
