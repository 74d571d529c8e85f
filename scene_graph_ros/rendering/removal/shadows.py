"""Lifting a thing's shadow off the surfaces round it.

A shadow is a dark patch that touches the thing and ends near it. Darkness that goes on further is
a pattern, another material or another thing's shadow, and it stays. Each channel is treated alone,
so the glow that a coloured thing casts on a wall goes too.
"""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import Array, ColorImage, Mask, distinct
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.masks import around, grown
from scene_graph_ros.rendering.removal.seeds import LIT, Seeds
from scene_graph_ros.rendering.removal.smoothing import interpolated

WORKING = 10_000  # pixels; a shadow is smooth, so it is measured on no more
DARK = 12  # added to each value, since a ratio of dark values means little
# These are logs of ratios of brightness.
FAINT = 0.03  # a fainter shadow cannot be seen, so its pixels are left as they were
DEEPEST, TINT = 1.2, 0.15  # what is darker, or differs more in hue, is another material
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
    gains: Array = np.zeros(light.shape, np.float32)
    for number in distinct(surfaces[surfaces > 0]):
        surface = (surfaces == number) & (gone == 0)
        if (lit := surface & (gap > 1)).sum() >= FEWEST_LIT:
            gains = np.maximum(
                gains,
                _missing_light(light, surface, lit, gone > 0),
            )
    gains = cv2.resize(gains, full)
    lifted = (color[window] + np.float32(DARK)) * np.exp(gains) - DARK
    np.copyto(color[window], np.rint(lifted).clip(0, 255), 'unsafe', gains > FAINT / 2)


def _missing_light(light: Array, surface: Mask, lit: Mask, thing: Mask) -> Array:
    """The log gain of each channel that takes the shadow off one surface."""
    depth = np.median(light[lit], axis=0) - light
    plain = surface & (depth.max(axis=2) < DEEPEST)
    glow = (
        np.median(light[lit], axis=0) - np.median(light[thing], axis=0)
        if thing.any()
        else np.zeros(3)
    )
    glow = glow - glow.mean()
    hue = depth - (depth @ glow / (glow @ glow + 0.05)).clip(0)[..., None] * glow
    plain &= np.ptp(hue, axis=2) < TINT + 0.3 * abs(depth).max(axis=2)
    depth = depth.clip(0) * plain[..., None]
    depth -= _flooded(depth * lit[..., None], depth)
    depth = _flooded(depth * grown(thing, 2)[..., None], depth)
    grain = np.median(abs(light[..., 1] - cv2.blur(light[..., 1], (5, 5)))[lit])
    strength = depth.max(axis=2, keepdims=True)
    depth *= (3 * (strength - FAINT - GRAIN * grain) / strength.clip(1e-6)).clip(0, 1)
    # It goes on up to the thing's outline, and over the specks that have no depth.
    gaps = (thing | grown(surface, 1) & ~surface)[..., None]
    return np.where(gaps & grown(surface, 2)[..., None], interpolated(depth, surface), depth)


def _flooded(start: Array, limit: Array) -> Array:
    """Spread each value as far as it stays under `limit`: greyscale reconstruction."""
    while not np.array_equal(start, wider := np.minimum(cv2.dilate(start, np.ones((3, 3))), limit)):
        start = wider
    return start
