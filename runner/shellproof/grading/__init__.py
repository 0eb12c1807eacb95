"""Grades the unit tests that an agent writes, from its diff alone, and compares agent versions."""
