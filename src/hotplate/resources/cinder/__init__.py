"""Cinder's types."""
