"""What an adapter folder declares about a harness."""
