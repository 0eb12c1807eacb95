"""Turns a fixture's steps into a history."""
