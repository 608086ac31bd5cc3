"""Resource types from outside Hotplate, and keeping their faults to their own resources."""
