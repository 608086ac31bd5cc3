"""Hotplate's own routes, which its command line uses."""
