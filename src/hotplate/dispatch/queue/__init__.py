"""Dispatch on PostgreSQL, through Procrastinate. Only `hotplate[postgres]` has what this imports.

A request enqueues a job in its own transaction, and the queue runs one job for each root at a
time. That only saves work: it is the root's epoch that keeps two jobs from both writing.
"""
