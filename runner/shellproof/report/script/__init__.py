"""Writes a standalone script that shows a bundle's failure with no shellproof and no Docker."""
