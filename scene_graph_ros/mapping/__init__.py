"""From frames and clouds to a scene graph."""
