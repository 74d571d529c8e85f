"""Users' corrections of a map: names, merges, splits, deletions and supports."""
