"""The database of places, and the index that finds candidates in it."""
