"""An orchestration engine for OpenStack that runs Heat's templates.

The names exported here, by `hotplate.sdk` and by `hotplate.testing` are public. Every other module
is internal, and may change in any release.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hotplate.library import (
        BadInput,
        HotplateError,
        NeedsApproval,
        OperationFailed,
        Plan,
        Stack,
        Verdict,
        down,
        plan,
        up,
        validate,
    )

__all__ = [
    "BadInput",
    "HotplateError",
    "NeedsApproval",
    "OperationFailed",
    "Plan",
    "Stack",
    "Verdict",
    "down",
    "plan",
    "up",
    "validate",
]

if not TYPE_CHECKING:  # Or a type checker would take any name for good.

    def __getattr__(name: str) -> Any:
        """Every command imports this package, and none of them needs what it exports."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module("hotplate.library"), name)

    def __dir__() -> list[str]:
        return __all__
