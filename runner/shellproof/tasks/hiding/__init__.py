"""Takes credentials out of a run's files, and keeps each file's format whole. `store/secrets.py` finds them."""
