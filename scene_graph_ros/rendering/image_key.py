"""Caching a network's result for an image."""

import zlib

import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage


class ImageKey:
    """An image that compares by its pixels, since a caller may refill the same array."""

    def __init__(self, pixels: ColorImage) -> None:
        self.pixels = pixels.copy()

    def __hash__(self) -> int:
        return zlib.crc32(self.pixels.data)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ImageKey) and np.array_equal(self.pixels, other.pixels)
