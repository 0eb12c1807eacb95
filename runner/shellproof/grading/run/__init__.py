"""Prepares, captures and grades runs."""
