"""Generates programs, judges each as a probe, and shrinks what fails."""
