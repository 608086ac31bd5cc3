"""Heat's routes, bodies and error types."""
