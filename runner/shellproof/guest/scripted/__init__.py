"""A model that says what a script tells it to, in the four wire formats that coding agents speak."""
