"""Models and room layouts that artists made. See `data/CREDITS.md`."""
