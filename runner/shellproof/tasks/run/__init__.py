"""Runs an agent on a task, and records it."""
