"""Giving the surfaces round a thing the light that they would have without it, by a network."""

from collections.abc import Sequence

import cv2
import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import ColorImage, DisparityImage, Ids, Mask, Raster, distinct
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.masks import around, grown, islands
from scene_graph_ros.nets.running import planes, trained
from scene_graph_ros.nets.shadows import DARK, MODEL, ShadowNet, light_of
from scene_graph_ros.nets.unet import DeepUNet
from scene_graph_ros.rendering.removal.parts import sampled, slack
from scene_graph_ros.rendering.removal.seeds import Seeds
from scene_graph_ros.rendering.removal.shadows import brighten
from scene_graph_ros.rendering.smoothing import interpolated

SURROUNDINGS = 0.5  # of a thing's size; the network learned from windows that reach as far
MOST_PARTS = 4  # an outline in more parts than this is read as one
FADE = 0.25  # the last share of that reach, over which a change of light dies away
NEAR = 1, 2.5  # times the slack from the outline, between which the network's word comes into doubt
FOLDS = 0.8  # the log of a ratio of brightness that an uneven surface may have of its own
FAINT = 0.06  # and that any surface may have, at the end of the network's reach
LIT_SHARE, SPARE = 0.6, 0.01  # the quantile that is lit; the log ratio by which it may be passed
SCRAP = 0.05  # of the window; a smaller surface may be all in shadow
TINT = 0.4  # of a gain, by which one channel of it may be corrected
UNLIMITED = 9.0  # a log gain that is never reached
PLAIN, PATTERN = 0.012, 25  # a plain surface's fine contrast; the shadow that each unit more hides


def relight(
    color: ColorImage,
    disparity: DisparityImage,
    things: Sequence[Seeds],
    outline: Mask,
    config: Config,
) -> None:
    """Take off the shadow, the glow and the reflection of the things in an outline, in place.

    A little way from it, a faint gain is believed only on surfaces that are even and plain.
    """
    even = np.any([outline, *(one.even for one in things if one.even is not None)], axis=0)
    reach, surfaces = slack(outline), np.max([one.surfaces for one in things], axis=0)
    # The map gives a thing the strip of floor or wall that is nearest to it.
    even = grown(grown(even, 3 * reach), -3 * reach)
    for part in islands(outline, 12 * reach, MOST_PARTS):
        furthest = max(
            round(SURROUNDINGS * np.mean(cv2.boundingRect(part.view('u1'))[2:])), 8 * reach
        )
        own = outline[window := around(part, 0, furthest)]
        gains = _gains(color[window], disparity[window], own, config)
        size = gains.shape[1::-1]
        apart, uneven, pattern = (
            resized(image, *size)
            for image in (
                cv2.distanceTransform((~part[window]).view(np.uint8), cv2.DIST_L2, 3),
                cv2.stackBlur((~even[window]).astype(np.float32), (4 * reach + 1,) * 2),
                _pattern(color[window], own, reach),
            )
        )
        doubt = np.interp(apart / reach, NEAR, (0, 1)) * (FOLDS * uneven + PATTERN * pattern)
        doubt += FAINT * apart / furthest
        missing = _missing(color[window], surfaces[window] * ~own, size)
        spare = missing.mean(axis=2).clip(0) + SPARE
        share = np.min(
            [
                1 - doubt / abs(gains).max(axis=2).clip(1e-6),
                spare / gains.mean(axis=2).clip(1e-6),
                (1 - apart / furthest) / FADE,
            ],
            axis=0,
        )
        brighten(color[window], _tinted(gains * share.clip(0)[..., None], missing))


def _tinted(gains: Raster, missing: Raster) -> Raster:
    """Gains that also undo the shadow's own hue, which the network often misses."""
    depth, lost = (one.mean(axis=2, keepdims=True) for one in (gains, missing))
    change = (missing * depth / lost.clip(1e-3) - gains).clip(-TINT * abs(depth), TINT * abs(depth))
    return np.asarray(gains + change * ((lost > 0) & (lost < UNLIMITED)), np.float32)


def _missing(color: ColorImage, surfaces: Ids, size: tuple[int, ...]) -> Raster:
    """How much darker each channel is than on the lit part of its surface, at the network's size.

    The network expects a shadow wherever things usually cast one, also where this one casts none.
    """
    light, surfaces = np.log(resized(color, *size) + np.float32(DARK)), sampled(surfaces, size)
    missing, grey = np.full_like(light, UNLIMITED), light.mean(axis=2)
    for number in distinct(surfaces[surfaces > 0]):
        if (own := surfaces == number).mean() > SCRAP:
            lit = light[own][grey[own] >= np.quantile(grey[own], 2 * LIT_SHARE - 1)]
            missing[own] = np.median(lit, axis=0) - light[own]
    # The strip beside the thing is on no surface, and is taken to be like the pixels next to it.
    beside = cv2.erode(missing, np.ones((5, 5), np.uint8))
    return np.where(surfaces[..., None] > 0, missing, beside)


def _pattern(color: ColorImage, outline: Mask, reach: int) -> Raster:
    """The fine contrast above that of a plain surface. An edge is a thin band, so it has none."""
    light = cv2.blur(np.log(color[..., 1] + np.float32(DARK)), (3, 3))
    contrast = cv2.blur(abs(light - cv2.blur(light, (7, 7))), (5, 5))
    band = np.ones((5 * reach,) * 2, np.uint8)
    return np.asarray(cv2.dilate((cv2.erode(contrast * ~outline, band) - PLAIN).clip(0), band))


def _gains(color: ColorImage, disparity: DisparityImage, outline: Mask, config: Config) -> Raster:
    """For a window, at the network's own size. It is read mirrored too, which steadies it."""
    run = trained(MODEL, ShadowNet, config.images.weights, config.compute.device)
    scale, stride = run.net.side / outline.size**0.5, DeepUNet.STRIDE
    size = tuple(stride * max(round(scale * side / stride), 2) for side in outline.shape[::-1])
    small = np.dstack([
        resized(color, *size),
        sampled(disparity, size),
        resized(outline.astype(np.float32), *size).round(),
    ])  # fmt: skip
    rgb, level, own = planes([small, small[:, ::-1]]).split([3, 1, 1], dim=1)
    plain, mirrored = run(run.net, light_of(rgb), level, own).permute(0, 2, 3, 1).numpy()
    # It was never taught a gain for pixels that have some of the thing in them.
    return interpolated((plain + mirrored[:, ::-1]) / 2, ~grown(small[..., 4] > 0, 1))
