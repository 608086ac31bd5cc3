"""Pure decisions: what to do with a resource and why, and in what order instances can go."""
