"""Cuts a failing program down to the least that fails in the same way."""
