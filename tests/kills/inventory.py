"""What the project holds, asked of the cloud in plain HTTP: {kind: {id: object}}."""

from tests.support.project import _INVENTORY


def take(cloud):
    return {kind: _listed(getattr(cloud, api), path, kind) for api, path, kind in _INVENTORY}


def beyond(inventory, other):
    """Return what only the first has."""
    return {
        kind: {id_: item for id_, item in items.items() if id_ not in other[kind]}
        for kind, items in inventory.items()
    }


def described(items):
    names = (f"{id_} ({item.get('name') or 'no name'})" for id_, item in sorted(items.items()))
    return ", ".join(names) or "none"


def remove(cloud, inventory, ids):
    """Delete these objects directly. Subnets and rules go with their networks and groups."""
    for _, path, kind in _INVENTORY:
        if kind not in ("subnets", "security_group_rules"):
            for id_ in ids & inventory[kind].keys():
                cloud.remove_later(f"/{path}", id_)
    cloud.clean_up()


def _listed(api, path, kind):
    found, query = {}, None
    path = f"/{path}/detail" if kind in ("servers", "volumes") else f"/{path}"
    while True:
        reply = api.get(path, query)
        assert reply.status == 200, f"Cannot list {kind}: {reply}"
        items = [item.get("keypair", item) for item in reply.json[kind]]
        page = {item.get("id") or item["name"]: item for item in items}
        found |= page
        links = reply.json.get(f"{kind}_links", ())
        if not (page and (reply.json.get("next") or any(x["rel"] == "next" for x in links))):
            return found
        query = {"marker": list(page)[-1]}
