"""Nova's types."""
