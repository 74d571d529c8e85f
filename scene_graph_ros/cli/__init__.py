"""The scene-graph command."""
