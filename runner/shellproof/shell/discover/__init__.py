"""Finds out by experiment what a harness does. Start reading at `discover` in discovery.py."""
