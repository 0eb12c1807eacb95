"""What `shellproof doctor` checks."""
