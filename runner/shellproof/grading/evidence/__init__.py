"""Reads the reports of test, coverage and mutation tools."""
