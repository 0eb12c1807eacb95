"""The adapters of folders that have no adapter.py. Their adapter.yaml says all, as docs/data-adapters.md explains."""
