"""A case, an agent version, and their image."""
