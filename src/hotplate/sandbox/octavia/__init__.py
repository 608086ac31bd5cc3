"""Octavia. Importing a module adds its routes."""

from hotplate.sandbox.octavia import balancers, inventions, listeners, policies, pools
from hotplate.sandbox.octavia.collection import SERVICE

__all__ = ["SERVICE", "balancers", "inventions", "listeners", "policies", "pools"]
