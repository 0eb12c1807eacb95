"""Finds the cause of a failed check in the history. Where the evidence doesn't decide, there is no cause."""
