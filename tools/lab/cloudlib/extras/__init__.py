"""Optional services. Each is a module here, with its packages in `cloud-plugins/NAME.txt`."""

from __future__ import annotations

import importlib
import pkgutil
from typing import Protocol, cast

from ..layout import Lab
from ..processes import Daemon

NAMES = sorted(module.name for module in pkgutil.iter_modules(__path__))


class Extra(Protocol):
    SERVICE_TYPE: str
    PATH: str  # Of its endpoint in the catalog.
    DEBIAN_PACKAGES: dict[str, str]  # Each package, and a file that shows it is there.

    def configure(self, lab: Lab) -> None:
        """Write its files. This is done on each start."""

    def set_up(self, lab: Lab) -> None:
        """Make its schema and whatever else it starts with. This is done once."""

    def daemons(self, lab: Lab) -> list[Daemon]: ...


def named(name: str) -> Extra:
    return cast(Extra, importlib.import_module(f"{__name__}.{name}"))
