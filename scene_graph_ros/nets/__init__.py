"""Pretrained networks and the device that runs them."""
