"""Runs fixtures: one attempt, one job, and many side by side."""
