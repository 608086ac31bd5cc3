"""Cinder's types, and the small parts that Nova's types share with them."""
