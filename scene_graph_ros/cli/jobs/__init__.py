"""What the longer commands do. Each module is imported only when its command runs."""
