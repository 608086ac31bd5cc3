"""Internal. The one loop: make a root stack's instances match its desired revision."""
