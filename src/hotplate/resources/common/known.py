"""For declarations, which a preview asks for while some values are unknown."""

from __future__ import annotations

from hotplate.sdk import Properties, is_known


def are_known(props: Properties, *names: str) -> bool:
    """Reading an unknown value ends a declaration, and would hide what else it can tell."""
    plain = props.plain()
    return is_known([plain.get(name) for name in names])
