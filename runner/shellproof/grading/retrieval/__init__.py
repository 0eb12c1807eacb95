"""Finds the code that an agent version adds to its task, from the snapshot and the prompt alone."""
