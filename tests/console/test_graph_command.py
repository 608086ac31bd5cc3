"""`hotplate graph`."""

import pytest

from tests.support.templates import nested, probe, resource, stack, value


def test_a_template_is_drawn_with_its_nested_stacks(shell):
    shell.write("inner.yaml", stack(x=value(1)))
    group = resource("Heat::ResourceGroup", count=3, resource_def=nested("inner.yaml"), after=["a"])
    del group["properties"]["resource_def"]["depends_on"]
    top = shell.write("top.yaml", stack(None, {"unset": {"type": "string"}}, a=value(1), g=group))
    assert shell.run_here("graph", "-t", top).stdout.splitlines() == [
        "flowchart LR",
        '  n0["a<br>OS::Heat::Value"]',
        '  subgraph n1 ["g · OS::Heat::ResourceGroup"]',
        '    subgraph n2 ["0 · inner.yaml"]',
        '      n3["x<br>OS::Heat::Value"]',
        "    end",
        "  end",
        "  n0 --> n1",
    ]
    assert (
        "n0 -> n1 [lhead=cluster_n1]"
        in shell.run_here("graph", "-t", top, "--format", "dot").stdout
    )


def test_a_stack_is_coloured_and_its_names_stay_labels(shell):
    name = 'a"]; <b>\\&\nend direction TB style'
    top = shell.write("top.yaml", stack(**{name: value(1)}, bad=probe(fail=True, after=[name])))
    shell.run_here("up", "web", "-t", top, code=1)
    mermaid = shell.run_here("graph", "web").stdout.splitlines()
    label = "a#34;#93;#59; #60;b#62;#92;#38;#10;end #100;irection TB #115;tyle"
    assert f'  n0["{label}<br>OS::Heat::Value<br>CREATE_COMPLETE"]' in mermaid
    assert {"  class n0 complete", "  class n1 failed"} <= set(mermaid)
    assert (
        r'label="a\"]; <b>\\&amp;\nend direction TB style\n'
        in shell.run_here("graph", "web", "--format", "dot").stdout
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "Give either a stack's name"),
        (("web", "-t", "bad.yaml"), "Give either a stack's name"),
        (("web", "-p", "a=b"), "only with --template"),
        (("-t", "bad.yaml", "--url", "http://127.0.0.1:1"), "--url goes only with"),
        (("web", "--format", "png"), "mermaid"),
        (("-t", "bad.yaml"), "no resource type 'No::Such'"),
    ],
)
def test_what_cannot_be_drawn_is_refused(shell, arguments, cause):
    shell.write("bad.yaml", stack(x={"type": "No::Such"}))
    assert cause in shell.run_here("graph", *arguments, code=2).stderr
