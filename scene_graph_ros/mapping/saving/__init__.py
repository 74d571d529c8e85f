"""Maps on disk, and carrying on from them."""
