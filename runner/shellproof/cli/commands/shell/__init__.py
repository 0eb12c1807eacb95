"""The commands that run fixtures and read their results."""
