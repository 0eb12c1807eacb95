"""What goes into an image, and how it is built."""
