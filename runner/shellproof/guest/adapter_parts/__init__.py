"""The inner parts of `acp` and `agent`. Adapters import those two modules, and nothing from here."""
