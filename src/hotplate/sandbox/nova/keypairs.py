"""Key pairs. They belong to a user, not to a project."""

from __future__ import annotations

import base64
import hashlib

from hotplate.sandbox import checks
from hotplate.sandbox.nova.service import SERVICE, needs_admin, since
from hotplate.sandbox.store import Doc, Table
from hotplate.sandbox.web import Answer, Call, Fault

KEYPAIRS = Table("keypair", ("user_id",))


def find_keypair(call: Call, name: str, user_id: str | None = None) -> Doc | None:
    return call.store.get(KEYPAIRS, f"{user_id or call.account.user_id}/{name}")


def add_keypair(
    call: Call, name: str, public_key: str, kind: str = "ssh", user_id: str | None = None
) -> Doc:
    user_id = user_id or call.account.user_id
    pair = {"id": f"{user_id}/{name}", "name": name, "user_id": user_id, "type": kind}
    pair |= {"public_key": public_key, "fingerprint": _fingerprint(public_key, kind)}
    born = {"number": call.world.count("keypairs"), "created_at": call.world.stamp(".000000")}
    return call.store.put(KEYPAIRS, {**pair, **born})


def _fingerprint(public_key: str, kind: str) -> str:
    try:
        if kind == "x509":
            _, label, content, *_ = public_key.split("-----")
            if label == "BEGIN CERTIFICATE":
                blob = base64.b64decode(content)
                return hashlib.sha1(blob, usedforsecurity=False).digest().hex(":")
        else:
            algorithm, content, *_ = public_key.split()
            blob = base64.b64decode(content, validate=True)
            if blob[4:].startswith(algorithm.encode()) and len(blob) >= len(algorithm) + 40:
                return hashlib.md5(blob, usedforsecurity=False).digest().hex(":")
    except ValueError:
        pass
    raise Fault(400, "Keypair data is invalid: failed to generate fingerprint")


def _user(call: Call, asked: str | None, action: str) -> str:
    if not asked or call.version < (2, 10):
        return call.account.user_id
    if asked != call.account.user_id:
        needs_admin(call, f"os-keypairs:{action}")
    return asked


def _view(call: Call, pair: Doc, *more: str) -> Doc:
    view = {name: pair[name] for name in ("name", "public_key", "fingerprint", *more)}
    return view | since(call, 2, type=pair["type"])


@SERVICE.route("POST", "/v2.1/os-keypairs")
def _create(call: Call) -> Answer:
    imports_only = call.version >= (2, 92)
    fields = {
        "name": checks.text(
            least=1, pattern=r"(?a:[\w@. -]+)" if imports_only else r"(?a:[\w -]+)"
        ),
        "public_key": checks.text(65535),
        **checks.between(call, 2, type=checks.one_of("ssh", "x509")),
        **checks.between(call, 10, user_id=checks.text()),
    }
    asked = checks.body(call, "keypair", fields, "name", *["public_key"] * imports_only)
    name, kind = asked["name"], asked.get("type", "ssh")
    user_id = _user(call, asked.get("user_id"), "create")
    if find_keypair(call, name, user_id):
        raise Fault(409, f"Key pair '{name}' already exists.")
    secret = {}
    if "public_key" not in asked:
        asked["public_key"], secret["private_key"] = _generate(call, kind)
    pair = add_keypair(call, name, asked["public_key"], kind, user_id)
    status = 201 if call.version >= (2, 2) else 200
    return status, {"keypair": _view(call, pair, "user_id") | secret}


def _generate(call: Call, kind: str) -> tuple[str, str]:
    """Make up a pair that looks right and opens nothing: no guest would ever check it."""

    def pem(label: str) -> str:
        content = base64.encodebytes(call.world.rng.randbytes(228)).decode()
        return f"-----BEGIN {label}-----\n{content}-----END {label}-----\n"

    blob = b"\0\0\0\x07ssh-rsa\0\0\0\x03\x01\0\x01\0\0\x01\x01\0\xc1"
    blob += call.world.rng.randbytes(254) + b"\x01"
    ssh = f"ssh-rsa {base64.b64encode(blob).decode()} Generated-by-Nova"
    return pem("CERTIFICATE") if kind == "x509" else ssh, pem("RSA PRIVATE KEY")


@SERVICE.route("GET", "/v2.1/os-keypairs")
def _list(call: Call) -> Answer:
    pairs = call.store.find(KEYPAIRS, "user_id", _user(call, call.param("user_id"), "index"))
    pairs.sort(key=lambda pair: pair["name"])
    return 200, {"keypairs": [{"keypair": _view(call, pair)} for pair in pairs]}


def _require(call: Call, name: str, action: str) -> Doc:
    user_id = _user(call, call.param("user_id"), action)
    pair = find_keypair(call, name, user_id)
    if pair is None:
        raise Fault(404, f"Keypair {name} not found for user {user_id}")
    return pair


@SERVICE.route("GET", "/v2.1/os-keypairs/*")
def _show(call: Call, name: str) -> Answer:
    pair = _require(call, name, "show")
    row = {"id": pair["number"], "deleted": False, "deleted_at": None, "updated_at": None}
    return 200, {"keypair": _view(call, pair, "user_id", "created_at") | row}


@SERVICE.route("DELETE", "/v2.1/os-keypairs/*")
def _delete(call: Call, name: str) -> Answer:
    call.store.delete(KEYPAIRS, _require(call, name, "delete")["id"])
    return 204 if call.version >= (2, 2) else 202, None
