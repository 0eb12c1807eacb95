"""Reads a task and its agent, and checks them."""
