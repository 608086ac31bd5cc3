"""Glance. Importing a module adds its routes."""

from hotplate.sandbox.glance import changes, members
from hotplate.sandbox.glance.images import (
    IMAGES,
    SERVICE,
    add_image,
    find_image,
    finish_image,
    visible,
)

__all__ = [
    "IMAGES",
    "SERVICE",
    "add_image",
    "changes",
    "find_image",
    "finish_image",
    "members",
    "visible",
]
