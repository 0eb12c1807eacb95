"""Code that runs inside the sandbox. It uses the standard library alone."""
