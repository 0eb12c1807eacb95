"""The connection to Docker, and who owns which container."""
