"""Containers, images and the local sandbox, and the ways in which the host looks into them."""
