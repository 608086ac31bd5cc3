"""Internal. The use cases, written once for every front end."""
