"""A frame without some of its things: mask them, lift their shadows, and fill in behind them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    ColorImage,
    DisparityImage,
    Ids,
    Mask,
    distinct,
    thin,
)
from scene_graph_ros.geometry.masks import around, disc, grown
from scene_graph_ros.rendering.disparity import NOISE, reciprocal
from scene_graph_ros.rendering.inpainting import FAST, THOROUGH, fill_with
from scene_graph_ros.rendering.keyframes import KeptFrame
from scene_graph_ros.rendering.removal.parts import parts_at, slack
from scene_graph_ros.rendering.removal.recall import recall
from scene_graph_ros.rendering.removal.seeds import (
    FURNITURE,
    GROUND,
    NEIGHBOUR,
    OWN,
    UNSURE,
    Seeds,
)
from scene_graph_ros.rendering.removal.shadows import lift_shadow
from scene_graph_ros.rendering.smoothing import interpolated
from scene_graph_ros.sensors.frame import Frame

RIM = 1.6  # times the slack between depth and colour
SMALL_RIM = 0.14  # of a small thing's size, down to half of that rim
UNDER = 0.8  # of a shadow's length from the box, within which a thing's feet end
CLEAR = 0.15  # metres in front of a thing at which a pixel of no node is something else
LIVE = FAST._replace(lines=True)  # a broken skirting board is the first fault that the eye finds
STILL = THOROUGH._replace(tidy=True)
TRIES, FAST_TRIES = 3, 1  # other frames that are warped into the hole


class Removal(NamedTuple):
    """Uint8 RGB and disparity without the things, and all that was filled in."""

    color: ColorImage
    disparity: DisparityImage
    hole: Mask


def remove(
    frame: Frame,
    disparity: DisparityImage,
    things: Sequence[Seeds],
    masks: Sequence[Mask],
    views: Sequence[KeptFrame] = (),
    fast: bool = False,
) -> Removal:
    """`disparity` is the frame's, repaired, and `masks` are the things' outlines.

    Other `views` serve for things that are nodes.
    """
    assert frame.color is not None
    things = [_corrected(seeds, mask) for seeds, mask in zip(things, masks, strict=True)]
    hole, avoid, own = np.zeros((3, *disparity.shape), bool)
    for mask, seeds in zip(masks, things, strict=True):
        spared = _spared(mask, seeds, disparity)
        hole |= _hole(mask | _feet(mask, seeds, frame.color), seeds.roles, spared)
        avoid |= spared | (seeds.roles == NEIGHBOUR)
        own |= seeds.roles == OWN
    color = frame.color.copy()
    for seeds in things:
        lift_shadow(color, seeds, hole)
    # Depth outlines are wider than colour's, so the thing's depth lingers just outside the hole.
    fringe = own & ~hole & grown(hole, 2 * slack(hole))
    avoid = (avoid | fringe) & ~hole
    masked = np.any(masks, axis=0)
    level, left = np.where(hole & ~(own & masked), np.float32(0), disparity), hole
    spans = [seeds.points for seeds in things if seeds.points is not None]
    if views and spans and hole.any():
        known = replace(frame, color=color, depth=reciprocal(level), masks=None)
        expected = _smooth(disparity, ~(hole | avoid))
        color, level, left = recall(
            known, hole, expected, spans, views, FAST_TRIES if fast else TRIES
        )
    if left.any():
        color, level = fill_with(LIVE if fast else STILL, color, level, left, avoid)
    if fringe.any():
        level[fringe] = _smooth(level, hole)[fringe]
    return Removal(color, np.where(hole | fringe, level, disparity), hole)


def _corrected(seeds: Seeds, mask: Mask) -> Seeds:
    """Give the seeds that the outline has left out to what they really show.

    A thick patch is a neighbour that the map joined to it, and a fringe is the surface nearby.
    """
    reach, rest = slack(mask), (seeds.roles == OWN) & ~mask
    joined = grown(grown(rest & ~grown(mask, reach // 2), -reach), 3 * reach)
    surfaces = seeds.surfaces.copy()
    for _ in range(4):
        np.copyto(surfaces, cv2.dilate(surfaces, disc(reach)), where=rest & (surfaces == 0))
    return seeds._replace(
        roles=np.where(joined & rest & ~grown(mask, 2), np.uint8(NEIGHBOUR), seeds.roles),
        surfaces=surfaces * ~joined,
    )


def _spared(mask: Mask, seeds: Seeds, disparity: DisparityImage) -> Mask:
    """The pixels of other things that are in front of this one."""
    own = seeds.roles == OWN
    level = _smooth(disparity, own & mask) + NOISE
    neighbours = (seeds.roles == NEIGHBOUR) | (seeds.roles == FURNITURE)
    others = ~own & (seeds.surfaces != GROUND) & (seeds.roles != UNSURE)
    clear = others & (disparity > level * (1 + CLEAR * level)) & grown(mask, 8 * slack(mask))
    return np.asarray(neighbours & (disparity > level) | clear)


def _hole(mask: Mask, roles: Ids, spared: Mask) -> Mask:
    """A mask with the pixels that blur and contact shadow have tinted, except a neighbour's."""
    reach = slack(mask)
    closed = grown(grown(mask, 2 * reach), -reach - 1)
    width = np.clip(SMALL_RIM * mask.sum() ** 0.5, RIM * reach / 2, RIM * reach)
    rim = grown(mask, round(width)) & (roles != NEIGHBOUR)
    return np.asarray(grown(mask, 2) | (closed | rim) & ~spared)


def _feet(mask: Mask, seeds: Seeds, color: ColorImage) -> Mask:
    """Castors, straps and deep shadows, which depth cannot tell from the surface under them.

    They differ from it in colour, touch the thing, and end near it, as a skirting board does not.
    """
    feet = np.zeros_like(mask)
    window = around((seeds.surfaces > 0) & (seeds.gap < 1), 0, 0)
    reach, gap, unlike = slack(mask), seeds.gap[window], feet[window].copy()
    surfaces = seeds.surfaces[window] * (~grown(mask, reach)[window] & (gap < 1))
    for number in distinct(surfaces[surfaces > 0]):
        pixels = color[window][surface := surfaces == number]
        errors = cv2.absdiff(
            pixels, np.full_like(pixels, np.median(thin(pixels, 500), axis=0))
        ).max(axis=1)
        unlike[surface] = errors > 20 + 3 * np.median(thin(errors, 500))
    if unlike.any():
        # A seam or a thin line that goes on does not take with it the blot that it touches.
        blots = grown(grown(unlike, -2), 2)
        unlike = unlike & ~parts_at(unlike, gap > UNDER) | blots & ~parts_at(blots, gap > UNDER)
        feet[window] = parts_at(unlike, grown(mask, reach + 3)[window])
    return feet


def _smooth(disparity: DisparityImage, known: Mask) -> DisparityImage:
    """The known disparity, continued roughly over the whole image."""
    return cv2.resize(interpolated(disparity[::4, ::4], known[::4, ::4]), known.shape[::-1])
