"""A server with `--auth keystone`: on the sandbox, or with --real-cloud on OS_CLOUD's cloud.

A real one needs a cloud named like OS_CLOUD with `-admin` added. Each test makes projects and
users of its own there. The server's account is new too, and has no role but `service`.
"""

import contextlib
import json
import os
from dataclasses import dataclass

import pytest

from hotplate.sandbox import Sandbox
from tests.contract.client import RealWire
from tests.support.server import Served
from tests.tenancy.accounts import Accounts
from tests.tenancy.gate import Gate


@dataclass
class Tenancy:
    api: Served
    accounts: Accounts
    gate: Gate

    def client(self, login):
        return self.api.client(login.project_id, login.token)


@pytest.fixture(scope="module")
def shared_server(request, tmp_path_factory, module_store):
    folder, gate = tmp_path_factory.mktemp("tenancy"), Gate()
    options = {"auth": "keystone", "enable_abandon": True, "extra_types": [gate.type]}
    options["environ"] = module_store.environ(folder / "home")
    with pytest.MonkeyPatch.context() as patch, contextlib.ExitStack() as closing:
        if request.config.getoption("--real-cloud"):
            patch.setenv("OS_CLOUD", f"{os.environ['OS_CLOUD']}-admin")
            accounts = closing.enter_context(contextlib.closing(Accounts(RealWire())))
            patch.setenv("OS_CLIENT_CONFIG_FILE", _service_account(accounts, folder))
            patch.delenv("OS_CLOUD")
            api = Served(folder / "home", cloud="service", **options)
        else:
            api = Served(folder / "home", **options)
            accounts = Accounts.of_sandbox(api.sandbox)
        closing.callback(api.close)
        yield Tenancy(api, accounts, gate)


@pytest.fixture
def tenancy(shared_server):
    shared_server.gate.close()
    with contextlib.closing(Accounts(shared_server.accounts.admin)) as accounts:
        yield Tenancy(shared_server.api, accounts, shared_server.gate)


def _service_account(accounts, folder):
    login = accounts.user(accounts.project(), "service")
    auth = {
        "auth_url": accounts.keystone.url,
        "user_id": login.user_id,
        "password": Sandbox.PASSWORD,
        "project_id": login.project_id,
    }
    file = folder / "clouds.yaml"
    file.write_text(json.dumps({"clouds": {"service": {"auth": auth}}}))
    return str(file)
