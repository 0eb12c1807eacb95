"""Which fixtures run on which adapters, and running them side by side."""
