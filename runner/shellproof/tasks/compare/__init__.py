"""Compares task runs: which agent solved most, and at what cost."""
