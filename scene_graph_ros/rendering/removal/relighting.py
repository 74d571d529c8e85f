"""Giving the surfaces round a thing the light that they would have without it, by a network."""

from collections.abc import Sequence

import cv2
import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import ColorImage, DisparityImage, Mask, Raster
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.masks import around, grown, islands
from scene_graph_ros.nets.running import planes, trained
from scene_graph_ros.nets.shadows import DARK, MODEL, ShadowNet, light_of
from scene_graph_ros.nets.unet import DeepUNet
from scene_graph_ros.rendering.removal.parts import slack
from scene_graph_ros.rendering.removal.seeds import Seeds
from scene_graph_ros.rendering.removal.shadows import brighten
from scene_graph_ros.rendering.smoothing import interpolated

SURROUNDINGS = 0.5  # of a thing's size; the network learned from windows that reach as far
MOST_PARTS = 4  # an outline in more parts than this is read as one
FADE = 0.12  # of the window's side, over which a change of light dies away at its border
NEAR = 1, 2.5  # times the slack from the outline, between which the network's word comes into doubt
FOLDS = 0.8  # the log of a ratio of brightness that an uneven surface may have of its own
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
    reach = slack(outline)
    # The map gives a thing the strip of floor or wall that is nearest to it.
    even = grown(grown(even, 3 * reach), -3 * reach)
    for part in islands(outline, 12 * reach, MOST_PARTS):
        window, inside = around(part, SURROUNDINGS, 8 * reach), np.zeros(outline.shape, np.uint8)
        inside[window], own = 1, outline[window]
        gains = _gains(color[window], disparity[window], own, config)
        border, apart, uneven, pattern = (
            resized(image, *gains.shape[1::-1])
            for image in (
                cv2.distanceTransform(inside, cv2.DIST_L2, 3)[window],
                cv2.distanceTransform((~own).view(np.uint8), cv2.DIST_L2, 3),
                cv2.stackBlur((~even[window]).astype(np.float32), (4 * reach + 1,) * 2),
                _pattern(color[window], own, reach),
            )
        )
        doubt = np.interp(apart / reach, NEAR, (0, 1)) * (FOLDS * uneven + PATTERN * pattern)
        share = (1 - doubt / abs(gains).max(axis=2).clip(1e-6)).clip(0)
        share *= (border / (FADE * max(own.shape))).clip(max=1)
        brighten(color[window], (gains * share[..., None]).astype(np.float32))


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
    size = [stride * max(round(scale * side / stride), 2) for side in outline.shape[::-1]]
    small = np.dstack([
        resized(color, *size),
        cv2.resize(disparity, size, interpolation=cv2.INTER_NEAREST_EXACT),
        resized(outline.astype(np.float32), *size).round(),
    ])  # fmt: skip
    rgb, level, own = planes([small, small[:, ::-1]]).split([3, 1, 1], dim=1)
    plain, mirrored = run(run.net, light_of(rgb), level, own).permute(0, 2, 3, 1).numpy()
    # It was never taught a gain for pixels that have some of the thing in them.
    return interpolated((plain + mirrored[:, ::-1]) / 2, ~grown(small[..., 4] > 0, 1))
