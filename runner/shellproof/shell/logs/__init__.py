"""Reads the shell calls out of the session logs that agents keep."""
