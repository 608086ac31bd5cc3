"""Histories, drift, diagnoses and leftovers as lines for people."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from hotplate.cli.output import table
from hotplate.cli.plan_text import value_lines
from hotplate.service.documents import Diagnosis, DriftReport, History, Leftover, Unfinished

_REPAIRS = {"replace": "  (repaired by replacing it)", "none": "  (cannot be repaired)"}
_STATES = {
    "changed": "differs from its record",
    "gone": "no longer exists",
    "failed": "has failed",
    "busy": "is busy, and was not compared",
}


def history_lines(history: History) -> Iterator[str]:
    rows = [("REVISION", "TIME", "STATUS", "WHAT")]
    for entry in history["entries"]:
        is_plain = entry["status"].endswith(("_COMPLETE", "_IN_PROGRESS")) and entry["revision"]
        what = [", ".join(entry["changed"]), "" if is_plain else entry["reason"]]
        revision = str(entry["revision"] or "-")
        rows.append((revision, entry["time"], entry["status"], ". ".join(filter(None, what))))
    yield from table(rows)
    good = history["good_revision"]
    yield f"The last good revision is {good}." if good else "No revision has been in place yet."


def drift_lines(report: DriftReport) -> Iterator[str]:
    for one in report["drifted"]:
        seen = f": {one['seen']}" if one["state"] in ("failed", "busy") else ""
        subject = f"{one['path']} ({one['resource_type']}, {one['physical_resource_id']})"
        yield f"{subject} {_STATES[one['state']]}{seen}"
        for each in one["properties"]:
            remark = _REPAIRS.get(each["repair"], "")
            lines = value_lines(each["name"], each["recorded"], each["found"], remark)
            yield from (f"    {line}" for line in lines)
    count = len(report["drifted"])
    yield f"Objects compared: {report['compared']}. With drift: {count or 'none'}."


def diagnosis_lines(diagnosis: Diagnosis) -> Iterator[str]:
    name, reason = diagnosis["stack_name"], diagnosis["stack_status_reason"]
    yield f"{name}: {diagnosis['stack_status']}. {reason}"
    behind = [one for one in diagnosis["resources"] if _only_waits_its_turn(one)]
    for one in diagnosis["resources"]:
        if not _only_waits_its_turn(one):
            yield from ("", *_unfinished_lines(one))
    if behind:
        rows = [(one["path"], f"waits for {one['waits_for']}") for one in behind]
        yield from ("", "Held back:", *table(rows, "  "))
    if diagnosis["advice"]:
        yield from ("", *diagnosis["advice"])
    elif not diagnosis["resources"]:
        yield "Nothing is unfinished."


def leftover_lines(leftovers: Sequence[Leftover]) -> list[str]:
    if not leftovers:
        return ["No leftovers."]
    rows = [("STACK", "PATH", "TYPE", "ID", "REASON")]
    rows += [
        (
            o["stack_name"],
            o["path"],
            o["resource_type"],
            o["physical_resource_id"] or "-",
            o["reason"],
        )
        for o in leftovers
    ]
    return [*table(rows), "Once they are free to go: hotplate leftovers --retry"]


def _only_waits_its_turn(one: Unfinished) -> bool:
    return one["resource_status"].endswith("_COMPLETE") and not one["advice"]


def _unfinished_lines(one: Unfinished) -> Iterator[str]:
    known_as = ", ".join(filter(None, [one["resource_type"], one["physical_resource_id"]]))
    yield f"{one['path']} ({known_as}): {one['resource_status']}"
    rows = [
        ("Waits for", one["waits_for"] or ""),
        ("Since", f"{one['since']} ({one['seconds']} s)"),
    ]
    rows.append(("Last seen", one["seen"]))
    for holder in one["holders"]:
        name = holder["path"] or holder["name"]
        whose = "" if holder["path"] else ", which is not the stack's,"
        named = f"{holder['kind']} {holder['id']}" + (f" ({name})" if name else "")
        rows.append(("In the way", f"{named}{whose} holds {holder['holds']}"))
    rows.append(("Try", one["advice"]))
    yield from table([(f"{heading}:", text) for heading, text in rows if text], "  ")
