"""Reads YAML files into the model."""
