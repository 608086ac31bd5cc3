"""Who runs which stack."""
