"""Bundles, plans and baselines on disk."""
