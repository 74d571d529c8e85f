"""From a thing's outline to the hole that it leaves: what goes with it, and what must stay."""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    ColorImage,
    Colors,
    Costs,
    DisparityImage,
    Mask,
    Weights,
)
from scene_graph_ros.geometry.masks import around, grown
from scene_graph_ros.rendering.disparity import NOISE
from scene_graph_ros.rendering.holes.shades import SHADED, Materials, shades_of
from scene_graph_ros.rendering.removal.feet import feet_of
from scene_graph_ros.rendering.removal.parts import core, parts_at, slack
from scene_graph_ros.rendering.removal.seeds import (
    FURNITURE,
    GROUND,
    NEIGHBOUR,
    OWN,
    UNSURE,
    Seeds,
)
from scene_graph_ros.rendering.smoothing import interpolated, nearest_known, roughly, without_specks

RIM = 1.6  # times the slack between depth and colour
SMALL_RIM = 0.14  # of a small thing's size, down to half of that rim
CLEAR = 0.15  # metres in front of a thing at which a pixel of no node is something else
USUAL = 0.25  # of the pixels round a thing; a rarer material is a neighbour's
SURROUNDS = 0.35  # of a hole's rim; a neighbour that makes up more is behind it
UNLIKE = 4  # the squared distance between the shades of two different materials


def in_front(mask: Mask, seeds: Seeds, disparity: DisparityImage) -> Mask:
    """The pixels of other things that are in front of this one."""
    own, reach = seeds.roles == OWN, slack(mask)
    level = roughly(disparity, own & mask) + NOISE
    neighbours = (seeds.roles == NEIGHBOUR) | (seeds.roles == FURNITURE)
    others = ~own & (seeds.surfaces != GROUND) & (seeds.roles != UNSURE)
    clear = others & (disparity > level * (1 + CLEAR * level)) & grown(mask, 8 * reach)
    return np.asarray(neighbours & (disparity > level) | parts_at(clear, grown(mask, reach)))


def hole_of(mask: Mask, seeds: Seeds, color: ColorImage, front: Mask, fast: bool) -> Mask:
    """With its feet, and the rim that blur and contact shadow have tinted.

    The rim is narrow on a neighbour, and narrowest on one that is in `front`.
    """
    reach, least = slack(mask), grown(mask, 2)
    width = np.clip(SMALL_RIM * mask.sum() ** 0.5, RIM * reach / 2, RIM * reach)
    wide = grown(mask, round(width)) & (seeds.roles != NEIGHBOUR)
    wide |= grown(grown(mask, 2 * reach), -reach - 1)
    wide &= ~grown(front, 2 * reach)
    if not fast:
        wide &= ~_of_others(mask, color)
    narrow = grown(mask, reach - 1) & ~grown(front, 1)
    feet = grown(feet_of(mask, seeds, color, fast), 3) & ~front
    hole = without_specks(least | narrow | wide | feet, 2)
    # Where the fill meets another material, the hole's outline becomes an edge, so it is smoothed.
    smooth = cv2.blur(hole.view(np.uint8) * np.uint8(255), (3 * reach | 1,) * 2) > 127
    return least | feet | smooth & ~front


def backdrops(neighbours: Mask, hole: Mask, color: ColorImage) -> Mask:
    """Those of the `neighbours`' pixels that a fill needs after all.

    One may surround the hole, as a board does a notice. And the map gives a picture the strip of
    wall that is nearest to it, which has the colour of the rest of that wall.
    """
    found, reach = np.zeros_like(hole), slack(hole)
    window = around(hole, 0, 8 * reach)
    free = ~hole[window]
    own, rim = neighbours[window] & free, grown(hole, 2 * reach)[window] & free
    if not (own & grown(rim, 2 * reach)).any():
        return found
    shades = SHADED * shades_of(cv2.blur(color[window], (3, 3)))
    for where, share in (free & ~own, USUAL), (rim, SURROUNDS):
        if where.any():
            alike = Materials.usual(shades[where], share).least(shades) < 1
            found[window] |= parts_at(without_specks(alike & free, 1), where)
    return found


def bitten(seen: ColorImage, filled: ColorImage, hole: Mask, things: Mask, relit: Mask) -> Mask:
    """The pixels of a hole's rim that showed a neighbour, and were painted with something else.

    They are unlike the fill and the `things`, and like the pixels just outside the hole. What has
    been `relit` was a shadow.
    """
    bites, reach = np.zeros_like(hole), slack(hole)
    window = around(hole, 0, 2 * reach)
    seen, hole, things = seen[window], hole[window], things[window]
    rim = hole & ~grown(things, 1) & ~grown(hole, -2 * reach) & ~relit[window]
    rim[rim] = _apart(seen[rim], filled[window][rim], SHADED) > UNLIKE / 2
    if rim.any() and things.any():
        soft = cv2.medianBlur(seen, 3)
        outside, inside = (nearest_known(soft, one)[0][rim] for one in (~hole, core(things, 2)))
        rim[rim] = _apart(seen[rim], outside) < np.minimum(_apart(seen[rim], inside), UNLIKE)
    # A neighbour's outline is smooth, so what is too thin to be a part of it is noise.
    kept = cv2.medianBlur((rim | ~hole).view(np.uint8), reach + 2 | 1) > 0
    bites[window] = parts_at(kept & rim, grown(~hole, 1))
    return bites


def _apart(one: Colors, other: Colors, scale: Weights | float = 1) -> Costs:
    return np.asarray(((scale * (shades_of(one) - shades_of(other))) ** 2).sum(axis=1))


def _unlike(color: ColorImage, inner: Mask, where: Mask) -> Mask:
    """For each pixel `where` is set, whether it differs from the nearest part of `inner`."""
    return _apart(color[where], interpolated(color, inner)[where]) > UNLIKE


def _of_others(mask: Mask, color: ColorImage) -> Mask:
    """The pixels round a mask that are like neither the thing nor the usual surfaces there."""
    others, reach = np.zeros_like(mask), slack(mask)
    window = around(mask, 0, 4 * reach)
    ring = (grown(mask, 4 * reach) & ~mask)[window]
    shades = shades_of(color[window][ring])
    rare = Materials.usual(shades, USUAL).least(shades) > UNLIKE
    others[window][ring] = rare & _unlike(color[window], core(mask[window], 2), ring)
    return parts_at(without_specks(others, 1), ~grown(mask, 2 * reach))
