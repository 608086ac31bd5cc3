"""The intrinsic functions. `versions` says which of them a template has."""
