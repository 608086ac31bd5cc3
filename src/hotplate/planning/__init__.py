"""Internal. Pure decisions: what to do with a resource and why, and in what order things go."""
