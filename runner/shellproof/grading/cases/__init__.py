"""Reads a case and an agent version."""
