"""The array types that only rendering uses."""

from scene_graph_ros.geometry.arrays import Array

RgbaImage = Array  # (H, W, 4) colour and alpha
Texels = Array  # (..., 4) uint8 RGB, and a flag for a pixel that was invented; or those as uint32
LookImage = Array  # (..., 4) float32 RGB, and how rough the texture is
ImageBox = Array  # (..., 4) left, top, right and bottom, in pixels or as shares of the image
Moments = Array  # (..., 10) the sums that a least-squares plane needs
