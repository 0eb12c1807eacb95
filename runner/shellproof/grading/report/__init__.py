"""Compares graded runs."""
