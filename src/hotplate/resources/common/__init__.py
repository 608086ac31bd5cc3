"""What the types of several services share."""
