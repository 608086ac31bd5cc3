from tests.support.heat_api import delete, got, patch, refusal
from tests.support.templates import probe, stack


def names(api, query="", client=None):
    listed = got((client or api.http).get(f"/stacks?{query}"))["stacks"]
    return "".join(one["stack_name"] for one in listed)


def test_filters_narrow_the_list_and_its_count(serve):
    api = serve(hidden_stack_tags=("hidden", "internal"))
    a = api.create("a", stack(), tags="x,y", timeout_mins=5, disable_rollback=False)
    patch(api, api.create("b", stack(), tags="x"))
    api.create("c", stack(p=probe(fail=True)), until="CREATE_FAILED")
    api.create("h", stack(), tags="x,hidden")
    delete(api, api.create("d", stack(), tags="y"))
    api.create("z", stack(), client=api.client("other"))

    for query, expected in {
        "": "cba",
        "unknown=1&tags=&show_nested=true": "cba",
        "show_hidden=True": "hcba",
        "show_deleted=true": "dcba",
        "global_tenant=true": "zcba",
        "global_tenant=true&tenant=other": "z",
        "tenant=other": "",
        "tenant=demo": "cba",
        "name=a&stack_name=c": "ca",
        "name=%25": "",
        f"id={a.split('/')[-1]}": "a",
        "username=nobody": "",
        "owner_id=nothing": "",
        "timeout_mins=5": "a",
        "disable_rollback=true": "cb",
        "action=UPDATE": "b",
        "status=COMPLETE": "ba",
        "status=CREATE_COMPLETE&status=FAILED": "ca",
        "status=COMPLETE&action=CREATE": "a",
        "status=IN_PROGRESS&status=nonsense": "",
        "tags=x": "ba",
        "tags=x,y": "a",
        "tags=hidden": "",
        "tags_any=y,q&show_deleted=true": "da",
        "not_tags=x,y": "cb",
        "not_tags_any=x,y": "c",
    }.items():
        assert names(api, query) == expected, query
        assert got(api.http.get(f"/stacks?{query}&limit=1&with_count=true"))["count"] == len(
            expected
        )


def test_following_the_links_gives_each_stack_once_in_every_order(serve):
    api = serve()
    paths = {name: api.create(name, stack()) for name in "bCda"}
    api.create("e", stack(p=probe(fail=True)), until="CREATE_FAILED")
    patch(api, paths["d"])
    patch(api, paths["b"])

    for query, expected in {
        "": "eadCb",
        "sort_dir=asc": "bCdae",
        "sort_keys=unknown": "eadCb",
        "sort_keys=stack_name": "abCde",
        "sort_keys=creation_time": "bCdae",
        "sort_keys=updated_time": "Caedb",
        "sort_keys=updated_time&sort_dir=desc": "bdeaC",
        "sort_keys=stack_status&sort_keys=stack_name&sort_dir=desc": "edCba",
    }.items():
        seen, url = "", f"/stacks?{query}&limit=2"
        while url:
            page = got(api.http.get(url))
            seen += "".join(one["stack_name"] for one in page["stacks"])
            url = page["links"][0]["href"] if "links" in page else None
        assert seen == expected, query

    delete(api, paths["d"])
    assert names(api, f"marker={paths['d'].split('/')[-1]}") == "Cb"
    assert names(api, f"marker=unknown&limit={10**30}") == "eaCb"
    assert names(api, "limit=0") == ""


def test_only_the_detailed_list_has_parameters_and_it_masks_them(serve):
    api = serve()
    api.create("a", stack(parameters={"p": {"type": "string", "hidden": True, "default": "s3"}}))

    (brief,) = got(api.http.get("/stacks"))["stacks"]
    (detailed,) = got(api.http.get("/stacks/detail"))["stacks"]
    (anywhere,) = got(api.http.get("/stacks?global_tenant=true"))["stacks"]

    assert "parameters" not in brief and "project" not in brief
    assert detailed["parameters"]["p"] == "******"
    assert anywhere == {**brief, "project": "demo"}


def test_odd_query_values_are_refused_by_name(serve):
    api = serve()

    for query in ("limit=x", "limit=-1", "sort_dir=up", "show_deleted=1", "with_count=x"):
        status, kind, message = refusal(api.http.get(f"/stacks?{query}"))
        assert (status, kind) == (400, "HTTPBadRequest")
        assert query.partition("=")[0] in message
    assert refusal(api.http.get("/stacks?stack_status_reason=x"))[:2] == (400, "NotSupported")


def test_control_characters_and_huge_numbers_do_not_upset_a_list(serve):
    api = serve()
    path = api.create("s", stack(**{"a\0b": probe()}), tags=["x\0y"], timeout_mins=5)
    for query in ("tags=x%00y", "timeout_mins=5", "disable_rollback=true", f"limit={10**30}"):
        assert [one["tags"] for one in got(api.http.get(f"/stacks?{query}"))["stacks"]] == [
            ["x\0y"]
        ]
    for query in (
        "tags=x",
        "name=%00",
        "id=%00",
        f"timeout_mins={10**30}",
        f"timeout_mins={2**40}",
    ):
        assert got(api.http.get(f"/stacks?{query}"))["stacks"] == []
    assert len(got(api.http.get(f"{path}/events?resource_name=a%00b"))["events"]) == 2
    for url in ("/stacks/%00", f"{path}/events/{10**30}", f"{path}/snapshots/%00"):
        assert api.http.get(url).status_code == 404
    for number in (2**40, 10**30):
        assert api.root.get(f"/hotplate/v1/stacks/s/operations/{number}").status_code in (400, 404)
        assert api.root.get(f"/hotplate/v1/stacks/s/events?after={number}").status_code < 500
