"""Internal. Where the command line and the Python API have their work done: here or remotely."""
