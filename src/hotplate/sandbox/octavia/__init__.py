"""Octavia."""

from hotplate.sandbox.web import Service, keystone_error

SERVICE = Service("/load-balancer", keystone_error)
