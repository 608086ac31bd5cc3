"""That a rollback comes when it was asked for, and aims at the edition that it should."""

from hotplate.records import Action, Status
from tests.simulation.violation import Violation


def check_rollback(runs, index, *, was_asked_for):
    run, operation = runs[index], runs[index].operation
    changes = [
        one
        for one in runs[:index]
        if one.operation.root_id == operation.root_id and not one.operation.action.queues
    ]
    good = [one.design for one in changes if one.design and _is_complete(one)]
    name = f"operation {operation.generation}"
    is_spared = "overtaken" in operation.reason or "all that is new is in place" in operation.reason
    if was_asked_for and good and not (_is_complete(run) or is_spared):
        following = runs[index + 1 : index + 2]
        if [one.operation.action for one in following] != [Action.ROLLBACK]:
            raise Violation("no request is lost", f"{name} was not rolled back")
    if operation.action is Action.ROLLBACK and run.design is not _aim(operation, changes, good):
        raise Violation("a rollback goes back", f"{name} aims at the wrong edition")


def _aim(rollback, changes, good):
    last = changes[-1]
    if not rollback.is_automatic_rollback:
        if _is_complete(last):
            good = [design for design in good if design is not last.design]
        elif last.operation.action is Action.ROLLBACK and last.design:
            return last.design  # Asking again finishes the first.
    return good[-1] if good else None


def _is_complete(run):
    return run.operation.status is Status.COMPLETE
