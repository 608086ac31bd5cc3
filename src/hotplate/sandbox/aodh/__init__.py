"""Aodh."""

from hotplate.sandbox.web import Service, keystone_error

SERVICE = Service("/alarming", keystone_error)
