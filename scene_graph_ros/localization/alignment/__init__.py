"""The pose of a query in a stored place: proposing poses, and verifying them."""
