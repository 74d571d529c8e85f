"""Training the shadow network on path-traced views, each with and without one thing."""
