"""Hotplate beside Heat and OpenTofu. docs/performance.md has the method."""
