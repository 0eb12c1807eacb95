"""Programs that are made on the spot from a user's commands."""
