"""Compares groups of graded runs."""
