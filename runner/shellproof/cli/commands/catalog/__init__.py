"""The commands that describe what ships, or copy from it."""
