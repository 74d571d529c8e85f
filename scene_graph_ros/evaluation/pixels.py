"""How alike two images are."""

from collections.abc import Sequence

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, Raster, Residuals


def psnr(errors: Sequence[Residuals]) -> float:
    """The PSNR in dB over all of these 8-bit colour differences."""
    squares = sum(float(np.square(error, dtype=float).sum()) for error in errors)
    return float(10 * np.log10(255**2 * sum(error.size for error in errors) / max(squares, 1e-9)))


def ssim(one: ColorImage, other: ColorImage) -> Raster:
    """(H, W) structural similarity of 8-bit RGB, with the window and constants of Wang et al."""
    a, b = one.astype(np.float32), other.astype(np.float32)
    mean_a, mean_b, squares, product = (
        cv2.GaussianBlur(image, (11, 11), 1.5) for image in (a, b, a * a + b * b, a * b)
    )
    cross, own, (c1, c2) = mean_a * mean_b, mean_a**2 + mean_b**2, (2.55**2, 7.65**2)
    return (
        (2 * cross + c1) * (2 * (product - cross) + c2) / (own + c1) / (squares - own + c2)
    ).mean(2)
