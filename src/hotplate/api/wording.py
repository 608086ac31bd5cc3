"""A refused template or request, under the type and headline that Heat would give it."""

from __future__ import annotations

from hotplate.problems import BadInput
from hotplate.service.submissions import Malformed
from hotplate.template.mistakes import Mistake

_MOST_PROBLEMS_SHOWN = 100


def in_heats_words(error: BadInput, default_type: str) -> tuple[str, str, str | None]:
    """Return the type, the message, and what the message has no room for.

    Heat stops at one mistake; we go on to list the others.
    """
    errors = [problem for problem in error.problems if problem.severity == "error"]
    lines = [str(problem) for problem in errors[:_MOST_PROBLEMS_SHOWN]]
    if len(errors) > len(lines):
        lines.append(f"There are {len(errors) - len(lines)} more errors.")
    known = next((one for one in errors if one.kind or isinstance(one, Mistake)), None)
    if isinstance(error, Malformed):
        default_type = "HTTPBadRequest"
    kind, ours = (known and known.kind) or default_type, "\n".join(lines)
    if not isinstance(known, Mistake):
        return kind, ours, None
    if known.is_whole:
        return kind, known.headline, ours
    return kind, f"{known.headline}\n{ours}", None
