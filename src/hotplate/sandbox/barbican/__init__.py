"""Barbican."""

from hotplate.sandbox.web import Service, keystone_error

SERVICE = Service("/key-manager", keystone_error)
