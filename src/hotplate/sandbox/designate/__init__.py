"""Designate."""

from hotplate.sandbox.web import Service, keystone_error

SERVICE = Service("/dns", keystone_error)
