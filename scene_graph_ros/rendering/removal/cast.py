"""The shadow that a thing's shape explains.

Its shadows are worked out for light from many directions, and the mix of them that best fits the
brightness round it is taken off. Unlike a search for dark patches, that is not misled by a floor's
pattern or by another thing's shadow, and it finds a shadow that does not touch the thing.
"""

import cv2
import numpy as np
from scipy.optimize import nnls

from scene_graph_ros.geometry.arrays import (
    ColorImage,
    DisparityImage,
    FeatureRows,
    Ids,
    Mask,
    Points,
    Raster,
    Scores,
    distinct,
    thin,
)
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.masks import around, grown
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.removal.parts import slack
from scene_graph_ros.rendering.removal.recall import within
from scene_graph_ros.rendering.removal.seeds import LIT, OWN, Seeds
from scene_graph_ros.rendering.removal.shadows import DARK, DEEPEST, FAINT, TINT, brighten
from scene_graph_ros.rendering.shadow_map import shadow_of
from scene_graph_ros.rendering.smoothing import interpolated
from scene_graph_ros.sensors.frame import Frame

WORKING = 6000  # pixels; a shadow is smooth, so it is fitted on no more
FEWEST = 40  # of those, on a surface
# How far the light's rays go sideways for each metre up, and how many directions have that slant.
RINGS = (0.0, 1), (0.35, 6), (0.8, 10), (1.4, 12)
SLANTS = np.vstack([
    slant * np.column_stack([np.cos(angles), np.sin(angles)])
    for slant, count in RINGS
    for angles in [np.arange(count) * 2 * np.pi / count]
])  # fmt: skip
# The cost of each light's squared strength, beside the mean squared error. It is LOW times more
# for each squared unit of slant, since a long shadow can mimic any gentle shading.
RIDGE, LOW = 0.0002, 4
STEPS = 2, 6  # working pixels between the two that are compared
OUTLIER = 0.07  # the log of a ratio of brightness, at which a step's say in the fit is halved
EXPLAINED = 0.07  # of the steps' cost; a fit that explains less has found no shadow
LIT_SHARE = 0.6  # the quantile of a surface's brightness that counts as lit
FADE = 0.5  # lengths of its shadow over which the gain fades, where the surfaces end
SPARE = 0.02  # the log of the ratio by which a pixel may end up brighter than its lit surface


def lift_cast_shadow(
    color: ColorImage, frame: Frame, disparity: DisparityImage, seeds: Seeds, mask: Mask
) -> None:
    """Brighten the surfaces round a thing's outline, in place."""
    reached = (seeds.surfaces > 0) & (seeds.gap < LIT) & ~grown(mask, 2)
    if seeds.even is None or not reached.any():
        return
    world_T_camera, window = np.asarray(frame.world_T_camera), around(reached, 0, 0)
    points = frame.camera.unproject(reciprocal(disparity))
    body = transform(world_T_camera, thin(points[mask & (seeds.roles == OWN)], 1000))
    if seeds.points is not None:
        body = np.vstack([body, within(frame, seeds.points, grown(mask, 2 * slack(mask)))])
    if not len(body):
        return
    scale = min((WORKING / reached[window].size) ** 0.5, 1 / 2)
    size = tuple(max(round(scale * side), 1) for side in reached[window].shape[::-1])
    surfaces, gap, points, thing, even = (
        cv2.resize(image[window], size, interpolation=cv2.INTER_NEAREST_EXACT)
        for image in (
            seeds.surfaces * reached,
            seeds.gap,
            points,
            mask.view(np.uint8),
            seeds.even.view(np.uint8),
        )
    )
    logs = np.log(resized(color[window], *size) + np.float32(DARK))
    numbers = _materials(logs, surfaces)
    if not (known := numbers > 0).any():
        return
    shadows, light = np.zeros((*known.shape, len(SLANTS)), np.float32), logs.mean(axis=2)
    shadows[known] = _shadows(body, transform(world_T_camera, points[known]))
    lost = np.minimum(
        shadows @ _strengths(shadows, light, numbers), _missing(light, numbers) + SPARE
    )
    lost = (lost - FAINT).clip(0)
    inside = cv2.blur(grown(grown(known | (thing > 0), 2), -2).astype(np.float32), (7, 7))
    share = ((LIT - gap) / FADE).clip(0, 1) * (2 * inside - 1).clip(0) + grown(thing > 0, 1)
    # Other surfaces have shades of their own, such as folds, so they only inform the fit.
    share *= grown(grown((even > 0) | (thing > 0), 1), -1)
    brighten(color[window], np.dstack([interpolated(lost, known) * share.clip(max=1)] * 3))


def _materials(logs: Raster, surfaces: Ids) -> Ids:
    """The surfaces, without the pixels that differ from the rest of theirs as no shadow does."""
    numbers = np.zeros_like(surfaces)
    for number in distinct(surfaces[surfaces > 0]):
        change = np.median(logs[own := surfaces == number], axis=0) - logs[own]
        depth = abs(change).max(axis=1)
        alike = (np.ptp(change, axis=1) < TINT + 0.3 * depth) & (depth < DEEPEST / 1.5)
        numbers[own] = number * (alike & (alike.sum() >= FEWEST))
    return numbers


def _shadows(body: Points, places: Points) -> FeatureRows:
    """For each place, the share of the light from each direction that the body takes."""
    center, span = (body.min(axis=0) + body.max(axis=0)) / 2, np.linalg.norm(np.ptp(body, axis=0))
    body, places = (np.ascontiguousarray(one - center, np.float64) for one in (body, places))
    return np.column_stack([shadow_of(body, one, places, max(span, 0.05)) for one in SLANTS])


def _strengths(shadows: Raster, light: Raster, numbers: Ids) -> Scores:
    """The light from each direction, fitted to the steps between pixels of one surface.

    A step cancels the surface's own colour. One that crosses an edge of it fits badly, and so
    loses its weight.
    """
    image, steps = np.dstack([shadows, -light]), []
    for values, own in ((image, numbers), (image.swapaxes(0, 1), numbers.T)):
        for apart in STEPS:
            rows, columns = np.nonzero((own[apart:] == own[:-apart]) & (own[apart:] > 0))
            steps.append(values[rows + apart, columns] - values[rows, columns])
    if not len(pairs := thin(np.vstack(steps), WORKING)):
        return np.zeros(len(SLANTS))
    ridge, strengths = RIDGE * np.diag(1 + LOW * (SLANTS**2).sum(axis=1)), np.zeros(len(SLANTS))
    for _ in range(4):
        weights = 1 / (1 + ((pairs[:, -1] - pairs[:, :-1] @ strengths) / OUTLIER) ** 2)
        moments = pairs.T * weights @ pairs / weights.sum()
        root = np.linalg.cholesky(moments[:-1, :-1] + ridge)
        strengths = nnls(root.T, np.linalg.solve(root, moments[:-1, -1]))[0]
    before, after = (
        np.log1p((errors / OUTLIER) ** 2).mean()
        for errors in (pairs[:, -1], pairs[:, -1] - pairs[:, :-1] @ strengths)
    )
    return strengths * (after < (1 - EXPLAINED) * before)


def _missing(light: Raster, numbers: Ids) -> Raster:
    """How much darker each pixel is than the lit part of its surface."""
    missing = np.zeros_like(light)
    for number in distinct(numbers[numbers > 0]):
        own = numbers == number
        missing[own] = np.quantile(light[own], LIT_SHARE) - light[own]
    return interpolated(missing, numbers > 0, 1)
