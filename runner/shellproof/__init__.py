"""A Docker-isolated lab for coding agents. This file is also copied into containers, so it imports nothing."""

__version__ = "0.2.0"
