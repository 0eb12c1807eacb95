"""Compares what a harness did with what the plain shell did, and lets harmless differences pass."""
