"""Taking things out of a frame, for goal images and for hiding."""
