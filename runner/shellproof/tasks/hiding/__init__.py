"""Takes credentials out of a run's files, and keeps each file's format whole. `files/secrets.py` finds them."""
