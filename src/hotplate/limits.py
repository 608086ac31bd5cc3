"""Internal. What an operator lets users' input cost. docs/limits.md states each limit."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hotplate.problems import BadInput, Problem

_MIB = 2**20

# No setting reaches beyond these, so what was once accepted can always be read again.
MOST_DEPTH = 100
MOST_FILE_ITEMS = 1_000_000
MOST_NESTING = 30

MOST_PATH_BYTES = 2000  # PostgreSQL cannot index much more than 2,700.

LIMIT_KIND = "RequestLimitExceeded"  # Heat's name for a problem that is past a limit.


def _setting(default: int, unit: str, least: int, most: int, *, is_spent: bool = False) -> Any:
    """One that `is_spent` bounds work that is done again whenever a stack is read."""
    facts = {"unit": unit, "least": least, "most": most, "is_spent": is_spent}
    return dataclasses.field(default=default, metadata=facts)


@dataclass(frozen=True, slots=True, kw_only=True)
class InputLimits:
    """Each is set by the variable HOTPLATE_MAX_ and its name."""

    template_bytes: int = _setting(16 * _MIB, "bytes", 1024, 1024 * _MIB)
    yaml_depth: int = _setting(MOST_DEPTH, "levels", 10, MOST_DEPTH)
    alias_items: int = _setting(500_000, "items", 0, MOST_FILE_ITEMS)
    nesting_depth: int = _setting(20, "levels", 0, MOST_NESTING)
    resources: int = _setting(50_000, "resources", 1, 1_000_000, is_spent=True)
    value_bytes: int = _setting(32 * _MIB, "bytes", 1024, 1024 * _MIB, is_spent=True)
    expanded_bytes: int = _setting(512 * _MIB, "bytes", 1024, 2**36, is_spent=True)
    compute_ms: int = _setting(10_000, "ms", 10, 3_600_000, is_spent=True)
    pattern_ms: int = _setting(500, "ms", 10, 60_000, is_spent=True)
    helper_bytes: int = _setting(256 * _MIB, "bytes", 128 * _MIB, 2**36, is_spent=True)
    yaql_items: int = _setting(10_000, "items", 1, 10_000_000, is_spent=True)
    yaql_steps: int = _setting(100_000, "steps", 1, 10**9, is_spent=True)
    signal_bytes: int = _setting(_MIB, "bytes", 64, 64 * _MIB)
    signals_per_minute: int = _setting(6000, "signals a minute", 1, 10**9)

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> InputLimits:
        """Refuse with every mistake at once."""
        values, problems = {}, []
        for name, field in _FIELDS.items():
            text = environ.get(variable(name))
            least, most = field.metadata["least"], field.metadata["most"]
            if text and re.fullmatch("[0-9]{1,18}", text) and least <= int(text) <= most:
                values[name] = int(text)
            elif text:
                wanted = f"a whole number from {least} to {most}"
                problems.append(Problem(f"{variable(name)} must be {wanted}. It is {text!r}."))
        if problems:
            raise BadInput(problems)
        return cls(**values)

    def told(self, name: str) -> str:
        """Name a limit and its setting, for a refusal."""
        amount, unit = getattr(self, name), _FIELDS[name].metadata["unit"]
        if unit == "bytes" and amount % _MIB == 0:
            amount, unit = amount // _MIB, "MiB"
        return f"the limit of {amount:,} {unit} ({variable(name)})"

    def for_stored(self) -> InputLimits:
        """Return the limits for a revision that was accepted, perhaps under higher ones."""
        values = {}
        for name, field in _FIELDS.items():
            facts = field.metadata
            usual = max(getattr(self, name), getattr(DEFAULTS, name))
            values[name] = usual if facts["is_spent"] else facts["most"]
        return InputLimits(**values)


def variable(name: str) -> str:
    return f"HOTPLATE_MAX_{name.upper()}"


def utf8_size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))


def path_size(path: str) -> int:
    """As PostgreSQL holds it, where these two characters are escaped."""
    return utf8_size(path) + path.count("\0") + path.count("\1")


_FIELDS = {field.name: field for field in dataclasses.fields(InputLimits)}
DEFAULTS = InputLimits()
VARIABLES = tuple(map(variable, _FIELDS))
