"""Standalone scripts, which show a failure without the lab."""
