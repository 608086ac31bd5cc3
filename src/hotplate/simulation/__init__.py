"""The whole product against the sandbox, on virtual time, under faults that one seed decides."""
