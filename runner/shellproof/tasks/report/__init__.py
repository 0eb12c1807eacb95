"""Saved task runs: opened, compared and drawn."""
