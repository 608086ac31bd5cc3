"""Neutron's resource types."""
