"""The program that runs an agent on a task."""
