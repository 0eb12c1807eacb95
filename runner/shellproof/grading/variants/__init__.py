"""Rewrites the targets for the experiments: reworded, with the fix undone, wrong on purpose, and as mutants."""
