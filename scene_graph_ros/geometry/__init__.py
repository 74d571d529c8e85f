"""Cameras, poses, boxes and point neighbourhoods."""
