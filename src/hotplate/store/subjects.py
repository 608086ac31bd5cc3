"""What a write is about. Writes on one subject take turns, in whichever process they are made.

So a work may check and then act. A root's id is the subject of all the rows of its tree, which
also numbers its events and signals in the order of their commits. A write that needs several
subjects locks them in this order: a name, a root, the revisions, a project's software. A
delegation comes at any point, because whoever has it alone takes no other.
"""

from __future__ import annotations

REVISIONS = "revisions"
SECRETS = "secrets"


def name(stack_name: str) -> str:
    """In every project, because one caller may see several."""
    return f"name {stack_name}"


def software(project_id: str) -> str:
    return f"software {project_id}"


def delegation(delegation_id: str) -> str:
    return f"delegation {delegation_id}"


def process(process_id: object) -> str:
    return f"process {process_id}"
