"""yaql's functions for regular expressions, on patterns that have a time limit."""

from __future__ import annotations

import re
from typing import Any

from yaql.language import specs, yaqltypes
from yaql.standard_library import regex as library

from hotplate.template.patterns import Pattern


def register(context: Any) -> None:
    """Register the library's own functions, changed only where they make or name a pattern."""

    class Adapter:
        def register_function(self, function: Any) -> None:
            definition = specs.get_function_definition(function, convention=context.convention)
            definition.payload = _REPLACED.get(function, function)
            for parameter in definition.parameters.values():
                if getattr(parameter.value_type, "python_type", None) is re.Pattern:
                    parameter.value_type = yaqltypes.PythonType(Pattern, nullable=False)
            context.register_function(definition)

    library.register(Adapter())


def _compile(
    pattern: str, ignore_case: bool = False, multi_line: bool = False, dot_all: bool = False
) -> Pattern:
    flags = {re.IGNORECASE: ignore_case, re.MULTILINE: multi_line, re.DOTALL: dot_all}
    return Pattern(pattern, sum(flag for flag, is_set in flags.items() if is_set))


_REPLACED = {
    library.regex: _compile,
    library.is_regex: lambda value: isinstance(value, Pattern),
    library.matches_: lambda string, regexp: bool(Pattern(regexp).search(string)),
    library.matches_operator_string: lambda string, pattern: bool(Pattern(pattern).search(string)),
    library.not_matches_operator_string: lambda string, pattern: (
        not Pattern(pattern).search(string)
    ),
}
