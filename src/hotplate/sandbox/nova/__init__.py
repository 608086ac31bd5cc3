"""Nova. Importing a module adds its routes."""

from hotplate.sandbox.nova import flavors, keypairs
from hotplate.sandbox.nova.service import SERVICE

__all__ = ["SERVICE", "flavors", "keypairs"]
