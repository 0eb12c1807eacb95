"""Builds a case's image, and runs the case's commands in fresh containers."""
