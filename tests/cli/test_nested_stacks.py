"""A tree on the screen: a failure at any depth is told once, and stays in view."""

import io

from rich.console import Console

from hotplate.cli.live_tree import draw
from tests.support.groups import group
from tests.support.templates import files, nested, stack, value

INNER = files(
    inner="""
    resources:
      fine: {type: OS::Heat::None}
      bad: {type: OS::Heat::TestResource, properties: {fail: true}, depends_on: fine}
    """
)


def failed_up(shell):
    shell.write(*next(iter(INNER.items())))
    top = stack(many=group(30, value(1)), top=group(1, nested("inner.yaml"), after=["many"]))
    return shell.run_here("up", "s", "-t", shell.write("t.json", top), code=1)


def test_a_deep_failure_leads_and_its_echoes_do_not_repeat_it(shell):
    progress = failed_up(shell).stderr.splitlines()
    resources = {one["path"]: one for one in shell.json_here("show", "s")["resources"]}
    cause = resources["top/0/bad"]["resource_status_reason"]
    assert [line.split()[1] for line in progress if cause in line] == ["top/0/bad", "[s]"]
    assert sum("[s]" in line for line in progress) == 2

    headline, *rows = shell.run_here("show", "s").stdout.splitlines()
    assert f"top/0/bad (inner.yaml:4): {cause}" in headline
    assert [row.split()[0] for row in rows if cause in row] == ["top/0/bad"]
    assert [row.split()[0] for row in rows if "a resource in it failed" in row] == ["top", "top/0"]

    refused = shell.run_here("down", resources["top"]["nested_stack_id"], "--yes", code=2)
    assert "is nested, as 'top', in the stack 's'" in refused.stderr


def test_a_tree_that_does_not_fit_keeps_the_way_to_the_failure(shell):
    failed_up(shell)
    screen = io.StringIO()
    Console(file=screen, width=100).print(draw(shell.json_here("show", "s"), most_lines=4))
    assert [line.split("  CREATE")[0].rstrip() for line in screen.getvalue().splitlines()] == [
        "s",
        "├── ✗ top",
        "│   └── ✗ 0",
        "│       └── ✗ bad",
        "└── and 32 more",
    ]
