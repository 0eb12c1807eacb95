"""What several guest programs share."""
