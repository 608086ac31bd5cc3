"""Swift."""

from hotplate.sandbox.web import Service, keystone_error

SERVICE = Service("/object-store", keystone_error)
