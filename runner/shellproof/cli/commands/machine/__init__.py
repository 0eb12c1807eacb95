"""The commands that look after this machine and its engine."""
