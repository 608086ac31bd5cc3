"""Internal. The built-in resource types. They are written against `hotplate.sdk` alone."""

import importlib
import pkgutil

# Each package's `TYPES` gives a module and class by name, so that a template pays only for
# importing the types that it uses.
BUILT_IN: dict[str, str] = {
    name: f"{package.name}.{place}"
    for package in pkgutil.iter_modules(__path__)
    for name, place in getattr(
        importlib.import_module(f"{__name__}.{package.name}"), "TYPES", {}
    ).items()
}
