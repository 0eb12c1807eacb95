"""Only the declaration beside this file is read."""
