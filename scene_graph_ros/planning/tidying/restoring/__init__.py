"""Putting a room back as it was remembered."""
