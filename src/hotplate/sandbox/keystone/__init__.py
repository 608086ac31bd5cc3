"""Keystone. Importing a module adds its routes."""

from hotplate.sandbox.keystone import assignments, catalog, delegation, directory, sessions
from hotplate.sandbox.keystone.directory import account_named, add_account
from hotplate.sandbox.keystone.service import SERVICE
from hotplate.sandbox.keystone.tokens import authenticate

__all__ = [
    "SERVICE",
    "account_named",
    "add_account",
    "assignments",
    "authenticate",
    "catalog",
    "delegation",
    "directory",
    "sessions",
]
