"""A frame with all of its things hidden: the floor, the walls and what lies flat on them."""
