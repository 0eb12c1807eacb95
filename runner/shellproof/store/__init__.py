"""Histories and bundles on disk."""
