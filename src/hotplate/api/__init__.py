"""Internal. The HTTP front end: Heat's API, and Hotplate's additions under their own prefix."""
