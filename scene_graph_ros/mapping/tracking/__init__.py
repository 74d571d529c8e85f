"""What stays the same from one graph to the next: ids and pictures; and what does not."""
