"""What a step or a check needs to write its part of a standalone script. `script/` puts the parts together."""
