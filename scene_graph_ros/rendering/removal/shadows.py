"""Lifting a thing's shadow off the surfaces round it.

A shadow is a dark patch that touches the thing and ends near it. Darkness that goes on further is
a pattern, another material or another thing's shadow, and it stays. The glow that a vivid thing
casts on a wall is found in the same way, by its hue.
"""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, Ids, Mask, Raster, distinct
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.masks import around, grown
from scene_graph_ros.rendering.removal.seeds import GROUND, LIT, Seeds
from scene_graph_ros.rendering.smoothing import interpolated

WORKING = 10_000  # pixels; a shadow is smooth, so it is measured on no more
DARK = 12  # added to each value, since a ratio of dark values means little
# These are logs of ratios of brightness.
FAINT = 0.03  # a fainter shadow cannot be seen, so its pixels are left as they were
DEEPEST, TINT = 1.2, 0.15  # what is darker, or differs more in hue, is another material
VIVID = 0.6  # a thing whose channels are nearer to their mean casts no glow that can be seen
GRAIN = 9  # on a textured surface, a shadow must be this many times as deep as the texture
FEWEST_LIT = 15  # pixels


def lift_shadow(color: ColorImage, seeds: Seeds, hole: Mask) -> None:
    """Brighten each surface near the thing to the level that it has further away, in place."""
    if not (reached := (seeds.surfaces > 0) & (seeds.gap < LIT)).any():
        return
    window = around(reached, 0, 0)
    full = reached[window].shape[::-1]
    scale = min((WORKING / reached[window].size) ** 0.5, 1 / 3)
    size = max(round(scale * full[0]), 1), max(round(scale * full[1]), 1)
    surfaces, gap, gone = (
        cv2.resize(image[window], size, interpolation=cv2.INTER_NEAREST_EXACT)
        for image in (seeds.surfaces, seeds.gap, hole.view(np.uint8))
    )
    light = np.log(cv2.medianBlur(resized(color[window], *size), 3).astype(np.float32) + DARK)
    # A dark band in a floor that leaves the image is taken to go on, as a border of tiles does.
    far = (gap > 1) | (surfaces == GROUND)
    far[1:-1, 1:-1] = gap[1:-1, 1:-1] > 1
    scene = surfaces * (gone == 0), far, gone > 0
    glow = _glow(light, *scene)
    gains = _missing_light(light - glow, *scene) - glow
    gains = cv2.resize(gains, full)
    lifted = (color[window] + np.float32(DARK)) * np.exp(gains) - DARK
    np.copyto(color[window], np.rint(lifted).clip(0, 255), 'unsafe', abs(gains) > FAINT)


def _glow(light: Raster, surfaces: Ids, far: Mask, thing: Mask) -> Raster:
    """The log gain of each channel by which a vivid thing has tinted the surfaces."""
    hue = np.median(light[thing], axis=0) if thing.any() else np.zeros(3, np.float32)
    if (vividness := np.linalg.norm(hue := hue - hue.mean())) < VIVID:
        return np.zeros_like(light)
    tint = light @ (hue / vividness) * (surfaces > 0)
    for number in distinct(surfaces[surfaces > 0]):
        tint[surfaces == number] -= np.quantile(tint[surfaces == number], 0.4)
    tint = (tint - FAINT).clip(0)
    tint -= _flooded(tint * far, tint)
    return _up_to(thing, tint[..., None] * hue / vividness, surfaces > 0)


def _missing_light(light: Raster, surfaces: Ids, far: Mask, thing: Mask) -> Raster:
    """The log gain of each channel that takes the shadow off the surfaces."""
    depth, faintest = np.zeros_like(light), np.zeros_like(light[..., :1])
    grain = abs(light[..., 1] - cv2.blur(light[..., 1], (5, 5)))
    for number in distinct(surfaces[surfaces > 0]):
        if (lit := (surface := surfaces == number) & far).sum() >= FEWEST_LIT:
            depth[surface] = np.median(light[lit], axis=0) - light[surface]
            faintest[surface] = FAINT + GRAIN * np.median(grain[lit])
    grey = np.ptp(depth, axis=2) < TINT + 0.3 * abs(depth).max(axis=2)
    # The blurred rim of a black skirting board would join a shadow to the darkness that goes on.
    material = grown(depth.max(axis=2) > DEEPEST, 1)
    depth = depth.clip(0) * (grey & ~material)[..., None]
    # That darkness is followed across all surfaces, as a floor's border is partly the wall's.
    depth -= _flooded(depth * far[..., None], depth)
    depth = _flooded(depth * grown(thing, 2)[..., None], depth)
    strength = depth.max(axis=2, keepdims=True)
    depth *= (3 * (strength - faintest) / strength.clip(1e-6)).clip(0, 1)
    return _up_to(thing, depth, surfaces > 0)


def _up_to(thing: Mask, gains: Raster, known: Mask) -> Raster:
    """Gains continued up to the thing's outline, and over the specks that have no depth."""
    gaps = (thing | grown(known, 1) & ~known) & grown(known, 2)
    return np.where(gaps[..., None], interpolated(gains, known), gains)


def _flooded(start: Raster, limit: Raster) -> Raster:
    """Spread each value as far as it stays under `limit`: greyscale reconstruction."""
    while not np.array_equal(start, wider := np.minimum(cv2.dilate(start, np.ones((3, 3))), limit)):
        start = wider
    return start
