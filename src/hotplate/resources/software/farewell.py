"""A deployment's DELETE run. It can fail a delete once, and says how to go on without it."""

from __future__ import annotations

from hotplate.resources.software.derivation import Script
from hotplate.resources.software.runs import Runs
from hotplate.resources.software.target import Target
from hotplate.sdk import Context, ResourceError

_WAY_OUT = "Run the command again to go on without it."
_LOOK_EVERY_S = 30
_PATIENCE_WITH_A_SILENT_GUEST_S = 300


async def run(context: Context, runs: Runs, target: Target, script: Script) -> None:
    def skip(why: str) -> bool:
        context.note(f"Going on without its DELETE deployment, because {why}.")
        return True

    failed_in = context.memo.get("failed_in", context.operation)
    if failed_in != context.operation or await runs.failed_earlier("DELETE"):
        skip("that failed or ran out of time before")
        return
    if await target.is_gone():
        skip("the server is gone")
        return
    if obstacle := await target.obstacle() or await runs.obstacle():
        # Only straight after the warning: much later, the user will have forgotten it.
        if context.memo.get("hindered_in") == context.operation - 1:
            skip(obstacle)
            return
        context.memo["hindered_in"] = context.operation
        await context.save()
        raise ResourceError(
            f"Its DELETE deployment cannot run, because {obstacle}. Mend that, or run the command "
            "again as it is to go on without the deployment."
        )

    is_silent = context.memo.setdefault("was_silent", runs.was_never_answered)
    began = looked = context.now()

    async def give_up() -> bool:
        nonlocal looked
        if is_silent and context.now() - began >= _PATIENCE_WITH_A_SILENT_GUEST_S:
            return skip("the guest has never answered this deployment")
        if context.now() - looked < _LOOK_EVERY_S:
            return False
        looked = context.now()
        return await target.is_gone() and skip("the server is gone")

    try:
        await runs.run("DELETE", script, warning=_WAY_OUT, give_up=give_up)
    except ResourceError as error:
        context.memo["failed_in"] = context.operation
        await context.save()
        raise ResourceError(f"{str(error).rstrip('.')}. {_WAY_OUT}") from error
