"""What users have guarded against deletion and replacement. The empty path is the whole stack."""

from __future__ import annotations

from collections.abc import Collection

from hotplate.planning.paths import is_within


def guard_of(path: str, protected: Collection[str]) -> str | None:
    """Return the innermost protected path that covers this one."""
    return max((one for one in protected if is_within(path, one)), key=len, default=None)


def refusal(what: str, guard: str, stack_name: str) -> str:
    subject = f"{guard!r}" if guard else "the stack"
    command = f"hotplate unprotect {stack_name} {guard}".rstrip()
    return f"{what}, but {subject} is protected. To allow it: {command}"
