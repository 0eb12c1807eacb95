"""Where a harness runs and how the host sees into it."""
