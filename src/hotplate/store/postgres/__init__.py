"""The store in PostgreSQL, for many hosts. Only `hotplate[postgres]` has what this imports."""
