"""Runs an agent on a task in a throwaway container, and keeps its diff, plans and API traffic."""
