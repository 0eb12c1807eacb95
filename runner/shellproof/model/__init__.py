"""The types that every other layer shares."""
