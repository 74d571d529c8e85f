"""How blurred and how grainy a camera's image is, so that what is drawn into it can match."""

from typing import NamedTuple

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, Colors, Covariance, Raster, thin
from scene_graph_ros.perception.sharpness import sharpness_of

SIDE = 720  # pixels; of a larger image only the middle is measured
COARSE = 2.5  # pixels of further blur, which flattens a sharp edge far more than a blurred one
BUILT_IN = 0.55  # square pixels of blur that taking a gradient adds
STRONG, FEWEST = 2.5, 30  # an edge's least coarse gradient in levels a pixel; pixels of such edges
SHARPEST = 0.6  # the quantile of edges that counts; shadows have soft edges in any image
THIN = 1.6  # blur is this much more than it seems, since thin lines pass for sharp edges
LEAST, MOST = 0.35, 25.0  # square pixels; no camera is as sharp as a drawing
GRAINIEST = 2.5  # levels; more than this is texture, and not noise
TOLERATED = 1.5  # square pixels of blur that halve an image's focus
_DIRECTIONS = np.array([(1, 0), (0.5**0.5, 0.5**0.5), (0, 1), (-(0.5**0.5), 0.5**0.5)])


class Optics(NamedTuple):
    """`blur` is (2, 2), in square pixels. `grain` is samples of the noise in plain parts."""

    blur: Covariance
    grain: Colors

    @classmethod
    def of(cls, color: ColorImage) -> 'Optics':
        middle = _middle(color).astype(np.float32)
        smooth = cv2.GaussianBlur(middle, (7, 7), 1.5)
        slope = cv2.morphologyEx(smooth[..., 1], cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
        # Clipping hides the noise in what is white or black.
        slope = (slope + 255 * (abs(smooth[..., 1] - 128) > 118))[::4, ::4]
        grain = (middle[::4, ::4] - smooth[::4, ::4])[slope <= np.quantile(slope, 0.1)]
        grain = thin(grain, 4000) * (GRAINIEST / max(float(grain.std()), GRAINIEST))
        return cls(blur_of(color), grain)

    def noise(self, shape: tuple[int, ...]) -> ColorImage:
        """An image of grain, the same each time."""
        drawn = self.grain[np.random.default_rng(0).integers(len(self.grain), size=shape)]
        return np.asarray(1.5 * cv2.GaussianBlur(drawn, (3, 3), 0.5))


def blur_of(color: ColorImage) -> Covariance:
    """From how much further blur flattens the image's edges, in each of four directions.

    Motion blurs along one direction. A direction with too few edges counts as sharp.
    """
    grey = _middle(color)[..., 1].astype(np.float32)
    fine, coarse = (
        [cv2.Sobel(image, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1))]
        for image in (grey, cv2.GaussianBlur(grey, (15, 15), COARSE))
    )
    steepest = cv2.dilate(cv2.magnitude(*fine), np.ones((3, 3), np.uint8))
    slope = cv2.magnitude(*coarse)
    crests = (slope > STRONG) & (slope > 0.93 * cv2.dilate(slope, np.ones((5, 5), np.uint8)))
    crests[:12], crests[-12:], crests[:, :12], crests[:, -12:] = (False,) * 4  # a blank border
    at = np.flatnonzero(crests)
    across = np.column_stack([part.ravel()[at] for part in coarse])
    sectors = abs(across @ _DIRECTIONS.T).argmax(axis=1)
    ratios, variances = steepest.ravel()[at] / slope.ravel()[at], np.zeros(4)
    for sector in range(4):
        if len(own := ratios[sectors == sector]) >= FEWEST:
            # The gradient of a step that is blurred by a variance v is as 1 / sqrt(v).
            variances[sector] = COARSE**2 / max(np.quantile(own, SHARPEST) ** 2 - 1, 0.2) - BUILT_IN
    x, y = _DIRECTIONS.T
    xx, xy, yy = np.linalg.lstsq(np.c_[x * x, 2 * x * y, y * y], variances, rcond=None)[0]
    return bounded(THIN * np.array([[xx, xy], [xy, yy]]), LEAST)


def focus(color: ColorImage) -> float:
    """1 for a sharp image, and less for one that motion has blurred."""
    # The one measure sees slight blur, and the other is the surer about much of it.
    slight = (np.linalg.eigvalsh(blur_of(color))[1] - LEAST) / TOLERATED
    return float(sharpness_of(color) ** 2 / (1 + slight))


def bounded(blur: Covariance, least: float) -> Covariance:
    variances, axes = np.linalg.eigh(blur)
    return np.asarray(axes * variances.clip(least, MOST) @ axes.T)


def radius_of(blur: Covariance) -> int:
    """Pixels over which it spreads a point."""
    return int(2.5 * blur.diagonal().max() ** 0.5) + 1


def blurred(image: Raster, blur: Covariance) -> Raster:
    steps = np.arange(-radius_of(blur), radius_of(blur) + 1)
    offsets = np.dstack(np.meshgrid(steps, steps))
    weights = np.exp(-0.5 * (offsets @ np.linalg.inv(blur) * offsets).sum(axis=2))
    return cv2.filter2D(image, -1, (weights / weights.sum()).astype(np.float32))


def _middle(color: ColorImage) -> ColorImage:
    top, left = (max(side - SIDE, 0) // 2 for side in color.shape[:2])
    return color[top : top + SIDE, left : left + SIDE]
