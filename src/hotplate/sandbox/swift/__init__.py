"""Swift: accounts, containers and objects, with TempURLs and both kinds of versioning."""

from hotplate.sandbox.swift import containers, objects
from hotplate.sandbox.swift.service import SERVICE

__all__ = ["SERVICE", "containers", "objects"]
