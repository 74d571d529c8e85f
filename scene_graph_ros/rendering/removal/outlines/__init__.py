"""From the pixels that the map gives a thing to its outline in the colour image."""
