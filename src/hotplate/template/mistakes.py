"""The problems whose wording in Heat its clients know."""

from __future__ import annotations

from dataclasses import dataclass

from hotplate.problems import Problem


@dataclass(frozen=True, slots=True, kw_only=True)
class Mistake(Problem):
    headline: str  # What Heat says. Only the API shows it, above our own message.
