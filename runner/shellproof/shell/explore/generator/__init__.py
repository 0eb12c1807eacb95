"""Makes programs from a seed. They touch only their own folder and processes, and never signal by name or by group."""
