"""The commands' spellings. The work is imported only when one runs, so that --help is quick."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from hotplate.cli import database, operating, picturing
from hotplate.cli.options import (
    CloudName,
    Detailed,
    Environments,
    File,
    Guarded,
    Json,
    Listen,
    Name,
    Parameters,
    PublicUrl,
    Template,
    Timeout,
    Url,
    Yes,
    names_a_stack,
    not_empty,
)
from hotplate.cli.output import Output
from hotplate.problems import BadInput

if TYPE_CHECKING:
    from hotplate.backends.base import Target

app = App(
    name="hotplate",
    help="Deploy Heat templates to OpenStack.",
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=False, json_list=False),
)
app.command(operating.serve)
app.command(operating.worker)
app.command(picturing.ui)
app.command(picturing.graph)
app.command(database.app)


@app.command
def validate(
    *,
    template: Template,
    environment: Environments = (),
    parameter: Parameters = (),
    url: Url = None,
    json: Json = False,
) -> int:
    """Check a template, with no cloud."""
    from hotplate.cli import templates

    sources = templates.read(template, environment, parameter)
    return templates.validate(Output(json), _target(url), sources)


@app.command
def test(
    *,
    template: Template,
    environment: Environments = (),
    parameter: Parameters = (),
    chaos: Annotated[
        int, Parameter(help="Do it this many more times, under crashes and cloud faults.")
    ] = 0,
    admin: Annotated[bool, Parameter(help="As the cloud's administrator.", negative="")] = False,
    json: Json = False,
) -> int:
    """Take a template up, up again and down on a throwaway sandbox, and report what went wrong."""
    from hotplate.cli import templates, testing

    sources = templates.read(template, environment, parameter)
    return testing.test(Output(json), sources, chaos, is_admin=admin)


@app.command
def plan(
    name: Name,
    /,
    *,
    template: Template,
    environment: Environments = (),
    parameter: Parameters = (),
    cloud: CloudName = None,
    out: Annotated[
        File | None,
        Parameter(help="Also save it to this file, for up --plan.", validator=not_empty),
    ] = None,
    detailed_exitcode: Detailed = False,
    url: Url = None,
    json: Json = False,
) -> int:
    """Show what up would change, and why."""
    from hotplate.cli import planning, templates

    sources, target = templates.read(template, environment, parameter), _target(url, cloud)
    return planning.plan(Output(json), target, name, sources, out=out, detailed=detailed_exitcode)


@app.command
def up(
    name: Name,
    /,
    *,
    template: Annotated[
        File | None, Parameter(name=["--template", "-t"], help="The template file.")
    ] = None,
    environment: Environments = (),
    parameter: Parameters = (),
    plan: Annotated[
        File | None, Parameter(help="Apply a file from plan --out, in place of a template.")
    ] = None,
    cloud: CloudName = None,
    yes: Yes = False,
    rollback: Annotated[bool, Parameter(help="Go back if the operation fails.")] = False,
    timeout: Timeout = 60,
    public_url: PublicUrl = None,
    listen: Listen = None,
    url: Url = None,
    json: Json = False,
) -> int:
    """Create a stack, or update it to match a template."""
    from hotplate.cli import changing, planning, templates

    if plan is not None and (template is not None or environment or parameter):
        raise BadInput(
            "A plan has its own template and parameters, so --plan takes no -t, -e or -p."
        )
    if plan is None and template is None:
        raise BadInput("Give a template with --template, or a saved plan with --plan.")
    wanted = (
        planning.read(plan or "")
        if template is None
        else templates.read(template, environment, parameter)
    )
    target = _target(url, cloud, public_url, listen)
    return changing.up(
        Output(json), target, name, wanted, yes=yes, rollback=rollback, timeout_minutes=timeout
    )


@app.command
def down(
    name: Name,
    /,
    *,
    cloud: CloudName = None,
    yes: Yes = False,
    force: Annotated[
        bool, Parameter(help="Delete all that can be, and keep what refuses as leftovers.")
    ] = False,
    timeout: Timeout = 60,
    public_url: PublicUrl = None,
    listen: Listen = None,
    url: Url = None,
    json: Json = False,
) -> int:
    """Delete a stack and all that it made."""
    from hotplate.cli import changing

    target = _target(url, cloud, public_url, listen)
    return changing.down(Output(json), target, name, yes=yes, force=force, timeout_minutes=timeout)


@app.command
def leftovers(
    *,
    retry: Annotated[bool, Parameter(help="Try again to delete them.")] = False,
    cloud: CloudName = None,
    timeout: Timeout = 60,
    url: Url = None,
    json: Json = False,
) -> int:
    """List the objects that down --force could not delete."""
    from hotplate.cli import repairing

    target = _target(url, cloud)
    return repairing.leftovers(Output(json), target, retry=retry, timeout_minutes=timeout)


@app.command
def history(name: Name, /, *, url: Url = None, json: Json = False) -> int:
    """List a stack's revisions, and how each change ended."""
    from hotplate.cli import reading

    return reading.history(Output(json), _target(url), name)


@app.command
def rollback(
    name: Name,
    /,
    *,
    to: Annotated[
        int | None,
        Parameter(help="A revision from history. By default the last good one before this."),
    ] = None,
    cloud: CloudName = None,
    yes: Yes = False,
    timeout: Timeout = 60,
    public_url: PublicUrl = None,
    listen: Listen = None,
    url: Url = None,
    json: Json = False,
) -> int:
    """Bring a stack back to an earlier revision."""
    from hotplate.cli import changing

    target = _target(url, cloud, public_url, listen)
    return changing.roll_back(Output(json), target, name, to, yes=yes, timeout_minutes=timeout)


@app.command
def drift(
    name: Name,
    /,
    *,
    fix: Annotated[bool, Parameter(help="Repair or recreate what differs.")] = False,
    detailed_exitcode: Detailed = False,
    cloud: CloudName = None,
    yes: Yes = False,
    timeout: Timeout = 60,
    public_url: PublicUrl = None,
    listen: Listen = None,
    url: Url = None,
    json: Json = False,
) -> int:
    """Compare the cloud with a stack's records."""
    from hotplate.cli import repairing

    if fix and detailed_exitcode:
        raise BadInput("--detailed-exitcode is for a report, so it cannot go with --fix.")
    target = _target(url, cloud, public_url, listen)
    if fix:
        return repairing.fix(Output(json), target, name, yes=yes, timeout_minutes=timeout)
    return repairing.drift(Output(json), target, name, detailed=detailed_exitcode)


@app.command
def why(name: Name, /, *, cloud: CloudName = None, url: Url = None, json: Json = False) -> int:
    """Explain what a running or failed stack is waiting for."""
    from hotplate.cli import repairing

    return repairing.why(Output(json), _target(url, cloud), name)


@app.command
def mv(
    name: Name,
    old_path: Annotated[str, Parameter(help="The resource's path now.")],
    new_path: Annotated[str, Parameter(help="Its path in the next template, such as app/vm.")],
    /,
    *,
    url: Url = None,
    json: Json = False,
) -> int:
    """Rename a resource in the records, so that the next update does not rebuild it."""
    from hotplate.cli import changing

    return changing.move(Output(json), _target(url), name, old_path, new_path)


@app.command
def protect(name: Name, path: Guarded = None, /, *, url: Url = None, json: Json = False) -> int:
    """Guard a stack or a resource against deletion and replacement."""
    from hotplate.cli import changing

    return changing.protect(Output(json), _target(url), name, path or "", on=True)


@app.command
def unprotect(name: Name, path: Guarded = None, /, *, url: Url = None, json: Json = False) -> int:
    """Take back what protect did."""
    from hotplate.cli import changing

    return changing.protect(Output(json), _target(url), name, path or "", on=False)


@app.command
def resume(
    name: Annotated[
        str | None, Parameter(help="By default, every interrupted stack.", validator=names_a_stack)
    ] = None,
    /,
    *,
    cloud: CloudName = None,
    public_url: PublicUrl = None,
    listen: Listen = None,
    url: Url = None,
    json: Json = False,
) -> int:
    """Carry on with an operation that was interrupted."""
    from hotplate.cli import changing

    return changing.resume(Output(json), _target(url, cloud, public_url, listen), name)


@app.command
def signal(
    name: Name,
    path: Annotated[str, Parameter(help="The resource's path in the stack.")],
    /,
    *,
    data: Annotated[
        str | None, Parameter(help='JSON, such as {"unset_hook": "pre-create"} to clear a hook.')
    ] = None,
    cloud: CloudName = None,
    public_url: PublicUrl = None,
    listen: Listen = None,
    url: Url = None,
    json: Json = False,
) -> int:
    """Send a signal to a resource."""
    from hotplate.cli import changing

    target = _target(url, cloud, public_url, listen)
    return changing.signal(Output(json), target, name, path, data)


@app.command(name="list")
def list_stacks(*, url: Url = None, json: Json = False) -> int:
    """List the stacks."""
    from hotplate.cli import reading

    return reading.list_stacks(Output(json), _target(url))


@app.command
def show(name: Name, /, *, url: Url = None, json: Json = False) -> int:
    """Show a stack's status, resources and outputs."""
    from hotplate.cli import reading

    return reading.show(Output(json), _target(url), name)


@app.command
def events(
    name: Name,
    /,
    *,
    follow: Annotated[
        bool, Parameter(name=["--follow", "-f"], help="Go on until the running operation ends.")
    ] = False,
    url: Url = None,
    json: Json = False,
) -> int:
    """Show what has happened to a stack."""
    from hotplate.cli import reading

    return reading.events(Output(json), _target(url), name, follow=follow)


@app.command
def types(
    type: Annotated[str | None, Parameter(help="Such as OS::Nova::Server.")] = None,
    /,
    *,
    url: Url = None,
    json: Json = False,
) -> int:
    """List the resource types, or describe one."""
    from hotplate.cli import templates

    return templates.describe_types(Output(json), _target(url), type)


@app.command
def schema() -> int:
    """Print a JSON Schema of templates, for editors."""
    from hotplate.cli import templates

    return templates.print_schema(Output(True))


@app.command
def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print the script with which a shell completes commands, options and files."""
    script = app.generate_completion(shell=shell)
    print(script)
    if shell == "zsh":  # Its script only defines a function.
        print("compdef", re.findall(r"^(\w+)\(\)", script, re.MULTILINE)[0], "hotplate")


def _target(
    url: str | None,
    cloud: str | None = None,
    public_url: str | None = None,
    listen: str | None = None,
) -> Target:
    from hotplate.backends.base import Target
    from hotplate.backends.door import Door

    return Target.chosen(url, cloud, Door.chosen(public_url, listen))
