"""Pure functions from a history to verdicts."""
