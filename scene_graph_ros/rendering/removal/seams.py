"""Hiding the outline of what was changed. Even a faint step there shows as the thing's ghost."""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, Mask
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.masks import around, differing, grown
from scene_graph_ros.rendering.holes.shades import logs_of
from scene_graph_ros.rendering.removal.margins import bitten
from scene_graph_ros.rendering.removal.parts import part_areas, parts_at, sampled, slack
from scene_graph_ros.rendering.removal.shadows import DARK, brighten
from scene_graph_ros.rendering.smoothing import interpolated

LIFTED = 15  # levels by which a pixel was brightened, if it is surely a shadow
STRIDE = 3  # pixels between samples; light is smooth
MARK = 24  # pixels within which a faint mark is evened out
FAINTEST_EDGE = 0.05  # the log of a ratio; a stronger step is an edge, and no mark
PLAIN = 0.9  # the median fine contrast, in levels, up to which a surface is plain
SPECK, ALONE = 0.12, 0.12  # the log of a speck's contrast; the share of specks round it, at most


def mend_seams(
    color: ColorImage, lit: ColorImage, seen: ColorImage, hole: Mask, things: Mask
) -> Mask:
    """Finish a filled image in place. Returns the hole, less what was given back to neighbours.

    `lit` is the image as it was `seen`, but with the shadows of the `things` lifted.
    """
    bites = bitten(lit, color, hole, things, cv2.subtract(lit, seen)[..., 1] > LIFTED)
    color[bites], hole = lit[bites], hole & ~bites
    if hole.any():
        _despeckle(color, hole)
        _even_out(color, hole | differing(color, seen))
    return hole


def _despeckle(color: ColorImage, hole: Mask) -> None:
    """Paint over the specks that an outline has missed, in place, such as the tip of a corner."""
    reach = slack(hole)
    window = around(hole, 0, 4 * reach)
    seen, rim = color[window], (grown(hole, 2 * reach) & ~grown(hole, -reach))[window]
    usual = cv2.medianBlur(seen, 2 * reach + 1)
    near, odd = grown(rim, 3 * reach), np.zeros_like(rim)
    odd[near] = abs(logs_of(cv2.blur(seen, (2, 2))[near]) - logs_of(usual[near])).mean(1) > SPECK
    crowded = cv2.blur(odd.astype(np.float32), (5 * reach,) * 2) > ALONE
    specks = odd & ~parts_at(odd, ~rim | crowded) & (part_areas(odd) < 2 * reach**2)
    np.copyto(seen, usual, where=grown(specks, 2)[..., None])


def _even_out(color: ColorImage, changed: Mask) -> None:
    """Smooth away faint marks on plain surfaces, in place, such as the rim of a lifted shadow.

    They are a few levels deep, but they trace the thing's outline, and so the eye finds them.
    """
    window = around(changed, 0, MARK)
    full = changed[window].shape[::-1]
    size = tuple(max(side // STRIDE, 1) for side in full)
    light = np.log(resized(color[window], *size) + np.float32(DARK))
    even = cv2.bilateralFilter(light, 2 * MARK // STRIDE + 1, 3 * FAINTEST_EDGE, MARK / STRIDE)
    green = resized(color[window][..., 1].astype(np.float32), *size)
    grain = cv2.medianBlur(
        cv2.convertScaleAbs(green - cv2.blur(green, (3, 3)), alpha=100 / PLAIN), 5
    )
    # A filling is always plainer than its surface, so the real pixels near it count too.
    real = ~sampled(changed[window], size)
    least = cv2.erode(np.where(real, grain, np.uint8(255)), np.ones((3, 3), np.uint8))
    grain = np.maximum(grain, interpolated(least, real, 2).astype(np.uint8))
    grain = cv2.medianBlur(grain, 11) / np.float32(100)
    evened = color[window].copy()
    brighten(evened, (even - light) * (2 - grain).clip(0, 1)[..., None], 0)
    np.copyto(color[window], evened, where=changed[window][..., None])
