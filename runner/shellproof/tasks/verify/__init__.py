"""Decides whether a run solved its task."""
