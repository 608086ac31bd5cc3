"""An orchestration engine for OpenStack that runs Heat's templates."""
