"""Lifting a thing's shadow off the surfaces round it.

A shadow is a dark patch that touches the thing and ends near it. Darkness that goes on further is
a pattern, another material or another thing's shadow, and it stays. The glow that a vivid thing
casts on a wall is found in the same way, by its hue.
"""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, Ids, Mask, Raster, distinct, thin
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.masks import around, grown
from scene_graph_ros.rendering.removal.parts import slack
from scene_graph_ros.rendering.removal.seeds import FURNITURE, GROUND, LIT, NEIGHBOUR, Seeds
from scene_graph_ros.rendering.smoothing import interpolated, without_specks

WORKING = 10_000  # pixels; a shadow is smooth, so it is measured on no more
DARK = 12  # added to each value, since a ratio of dark values means little
UNSEEN = 4  # levels; a smaller change cannot be seen, so its pixels are left as they were
# These are logs of ratios of brightness.
FAINT = 0.03  # a fainter shadow cannot be told from noise
DEEPEST, TINT = 1.2, 0.15  # what is darker, or differs more in hue, is another material
DEEP = 0.15  # the edge of a deeper shadow would still show once it was lifted
VIVID = 0.9  # a thing whose channels are nearer to their mean casts no glow that can be seen
PALE = 0.25  # a glow shows only on a surface whose channels are as near to each other as this
SCRAP = 0.03  # of that window; a smaller surface may be all glow
GLOW = 0.9  # of a thing's size in the image, within which its glow ends
GRAIN = 9  # on a textured surface, a shadow must be this many times as deep as the texture
FEWEST_LIT = 15  # pixels


def lift_shadow(color: ColorImage, seeds: Seeds, hole: Mask) -> Mask:
    """Brighten each surface near the thing to the level that it has further away, in place.

    Returns where the shadow was deep. Its edge is seldom undone to a pixel there.
    """
    deep = np.zeros_like(hole)
    if not (reached := (seeds.surfaces > 0) & (seeds.gap < LIT)).any():
        return deep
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
    gains = _missing_light(light, surfaces * (gone == 0), far, gone > 0)
    brighten(color[window], gains)
    deep[window] = cv2.resize(gains[..., 1], full) > DEEP
    return deep


def brighten(color: ColorImage, gains: Raster, least: float = UNSEEN) -> None:
    """Apply a small image of log gains in place, where they change more levels than `least`."""
    # Adding light to a smoothed copy leaves the sensor's noise as faint as it is round the shadow.
    change = (cv2.medianBlur(color, 5) + np.float32(DARK)) * np.expm1(
        cv2.resize(gains, color.shape[1::-1])
    )
    seen = cv2.blur(cv2.transform(abs(change), np.full((1, 3), 1 / 3)), (5, 5)) > least
    np.copyto(color, cv2.add(color, change, dtype=cv2.CV_8U), where=seen[..., None])


def lift_glow(color: ColorImage, seeds: Seeds, mask: Mask) -> None:
    """Take off the tint that a vivid thing casts round it, and its reflections, in place."""
    hue = np.log(np.median(thin(color[mask], 500), axis=0) + DARK).astype(np.float32)
    if (vividness := np.linalg.norm(hue := hue - hue.mean())) < VIVID:
        return
    window = around(mask, GLOW, 8)
    thing = grown(mask, 1)[window]
    free = (
        ~thing & ~np.isin(seeds.roles[window], (NEIGHBOUR, FURNITURE)) & (seeds.gap[window] < LIT)
    )
    if not free.any():
        return
    logs = np.log(cv2.blur(color[window], (3, 3)) + np.float32(DARK))
    logs -= (usual := np.median(thin(logs[free], 2000), axis=0))
    if np.ptp(usual) > PALE:
        return
    tint, surfaces = (logs @ (hue / vividness)).clip(0) * free, seeds.surfaces[window] * free
    for number in distinct(surfaces[surfaces > 0]):
        if (own := surfaces == number).mean() > SCRAP and np.quantile(tint[own], 0.2) > TINT:
            tint[own] = 0  # the whole surface has that hue
    # A large patch with much of the thing's own strength is another thing of that colour.
    tint *= ~grown(without_specks(tint > vividness / 2, 2 * slack(mask)), 2)
    # The same hue in a surface that goes on out of the window is that surface's own.
    border = tint.copy()
    border[1:-1, 1:-1] = 0
    glow = tint - _flooded(border, tint)
    glow = _flooded(glow * grown(thing, 3 * slack(mask)), glow)
    # The thing's strongest channel has lost no light, so the others are brought up to it.
    share = (glow / (tint + FAINT)).clip(max=1)
    brighten(color[window], share[..., None] * (logs[..., [hue.argmax()]] - logs).clip(0))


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
