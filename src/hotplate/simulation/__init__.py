"""Internal. The whole product against the sandbox, on virtual time, under seeded faults."""
