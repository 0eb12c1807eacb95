"""What can be told from the text of a patch, without running it."""
