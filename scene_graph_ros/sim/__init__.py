"""Synthetic rooms with ground truth."""
