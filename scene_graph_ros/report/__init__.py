"""The files and the page that a replay writes."""
