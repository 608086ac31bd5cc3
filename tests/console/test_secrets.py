"""The console masks a secret in a template's lines, wherever and however it was written."""

import json

from tests.support.console import draft
from tests.support.templates import attr, files, param, resource, stack, value

TOP = """
parameters:
  given: {type: string, hidden: true}
  folded:
    type: string
    hidden: true
    default: >
      SECRET-first
      SECRET-second
  pin:
    type: number
    hidden: true
    default: 731
    constraints: [{allowed_values: [731, 732]}]
  from_file: {type: string, hidden: true}
  plain: {type: string, default: visible-default}
resources:
  echo:  # It was SECRET-given once.
    type: OS::Heat::Value
    properties:
      value: {list_join: [":", [{get_param: given}, {get_param: folded}, "SECRET\\x2dgiven"]]}
  random:
    type: OS::Heat::RandomString
    properties: {length: 4, character_sequences: [{sequence: Z}]}
  inner:
    type: inner.yaml
    properties:
      password: {list_join: ["-", [SECRET, composed]]}
      key: {get_file: key.txt}
  server:
    type: OS::Nova::Server
    properties:
      image: cirros
      flavor: m1.tiny
      networks: [{allocate_network: none}]
      admin_pass: SECRET-literal
outputs:
  both: {value: [{get_attr: [echo, value]}, {get_attr: [random, value]}]}
"""
HIDDEN = {"type": "string", "hidden": True}
INNER = stack(
    {"out": attr("v", "value")}, {"password": HIDDEN, "key": HIDDEN}, v=value(param("key"))
)
OTHERS = {
    "key.txt": "SECRET-key\n",
    "env.yaml": "parameters:\n  from_file: SECRET-env\nparameter_defaults:\n  old: SECRET-unused\n",
}


def test_no_page_shows_a_secret(console):
    first = files(top=TOP, inner=INNER) | OTHERS
    second = {key: text.replace("SECRET-", "SECRET-2") for key, text in first.items()}
    second["top.yaml"] = second["top.yaml"].replace("visible-default", "visible-too")
    second["top.yaml"] = second["top.yaml"].replace("x2dgiven", "x2d2given")
    console.up("secrets", first, environments=["env.yaml"], given="SECRET-given")
    console.up("secrets", second, environments=["env.yaml"], given="SECRET-2given")

    overview = console.get("stacks/secrets")
    assert overview["stack_status"] == "UPDATE_COMPLETE", overview["stack_status_reason"]
    seen = {route: console.get(f"stacks/secrets/{route}") for route in ("timeline", "why", "drift")}
    seen |= {"overview": overview, "diff": console.get("stacks/secrets/diff", old=1, new=2)}
    for path in (node["path"] for node in overview["nodes"]):
        for route in ("resource", "attributes"):
            seen[f"{route} {path}"] = console.get(f"stacks/secrets/{route}", path=path)
    seen["form"] = console.post("stacks/secrets/form", {})
    seen["back"] = console.post("stacks/secrets/intention", {"action": "rollback"})["plan"][
        "changes"
    ]
    for name, document in seen.items():
        text = json.dumps(document)
        assert "SECRET" not in text and "ZZZZ" not in text, (name, text)
    written = [line for one in seen["diff"]["files"] for hunk in one["hunks"] for *_, line in hunk]
    assert "    constraints: [{allowed_values: [******" in written
    assert "  plain: {type: string, default: visible-too}" in written
    assert [one["new"] for one in seen["diff"]["files"] if not one["hunks"]] == [
        "env.yaml",
        "key.txt",
    ]
    assert seen["resource server"]["source"]["lines"][-2:] == [
        "      networks: [{allocate_network: none}]",
        "      admin_pass: ******",
    ]
    assert seen["attributes server"]["attributes"]["name"].startswith("secrets-server-")
    assert seen["attributes inner"]["attributes"] == {"out": "******"}


def test_what_one_revision_hides_is_masked_in_the_other_too(console):
    def template(**more):
        declared = {"pw": {"type": "string", "default": "SECRET-default", **more}}
        return files(t=stack(None, declared, v=value(param("pw"))))

    console.up("unhidden", template(hidden=True), pw="SECRET-one")
    refusal = console.post("stacks/unhidden/draft", draft(template(), keep=["pw"]), 400)
    assert "no longer hidden" in refusal["error"]["message"]
    (field,) = console.post("stacks/unhidden/form", draft(template()))["parameters"]
    assert (field["has_value"], field["value"]) == (False, None)
    console.up("unhidden", template(), pw="SECRET-two")
    difference = console.get("stacks/unhidden/diff", old=1, new=2)
    assert difference["parameters"] == [{"name": "pw", "old": "******", "new": "******"}]
    assert "hidden: true" in json.dumps(difference) and "SECRET" not in json.dumps(difference)


def test_a_template_within_a_template_keeps_its_secrets(console):
    inline = files(t=stack(None, {"pw": HIDDEN | {"default": "SECRET-inline"}}, v=value(1)))[
        "t.yaml"
    ]
    console.up("inline", files(t=stack(s=resource("Heat::Stack", template=inline))))
    for path in ("s", "s/v"):
        shown = console.get("stacks/inline/resource", path=path)
        assert shown["source"]["path"] == "s" and "SECRET" not in json.dumps(shown)


def test_a_problem_does_not_quote_a_secret_on_its_line(console):
    template = """
    parameters: {policy: {type: string, default: RESIZE}}
    resources:
      s:
        type: OS::Nova::Server
        properties: {flavor_update_policy: {get_param: policy}, admin_pass: SECRET,
          image: cirros, flavor: m1.tiny, networks: [{allocate_network: none}]}
    """
    console.up("quoted", files(t=template))
    refusal = console.post("stacks/quoted/draft", {"parameters": {"policy": "other"}}, 400)
    assert [one["line"] for one in refusal["problems"]] == [6]
    assert "SECRET" not in json.dumps(refusal)


def test_a_problem_quotes_a_line_that_only_names_a_secret(console):
    line = "    properties: {value: {get_param: pw}, typo: 1}"
    template = f"parameters: {{pw: {HIDDEN}}}\nresources:\n  v:\n    type: OS::Heat::Value\n{line}"
    refusal = console.post("form", draft(files(t=template)), 400)
    assert [one["source_line"] for one in refusal["problems"]] == [line]
