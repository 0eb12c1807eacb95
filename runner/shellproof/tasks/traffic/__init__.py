"""A run's model traffic: flows, turns, tokens and prices."""
