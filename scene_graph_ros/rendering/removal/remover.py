"""A frame without some of its things: mask them, lift their shadows, and fill in behind them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import (
    ColorImage,
    DisparityImage,
    Mask,
    Points,
    thin,
)
from scene_graph_ros.geometry.masks import disc, grown
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.rendering.borders import blank_border
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.inpainting import FAST, Effort, fill_with
from scene_graph_ros.rendering.keyframes import KeptFrame
from scene_graph_ros.rendering.removal.margins import backdrops, hole_of, in_front
from scene_graph_ros.rendering.removal.parts import part_areas, slack
from scene_graph_ros.rendering.removal.recall import recall
from scene_graph_ros.rendering.removal.seams import mend_seams
from scene_graph_ros.rendering.removal.seeds import (
    LIT,
    NEIGHBOUR,
    OWN,
    Seeds,
    seeded,
)
from scene_graph_ros.rendering.removal.shadows import lift_glow, lift_shadow
from scene_graph_ros.rendering.removal.tops import Top, top_under
from scene_graph_ros.rendering.smoothing import roughly, without_specks
from scene_graph_ros.sensors.frame import Frame

LIVE = FAST._replace(lines=4)  # a broken skirting board is the first fault that the eye finds
STILL = Effort(lines=24, points=1500, rays=16, sides=(32, 16), tries=24, tidy=True)
PLAIN = STILL._replace(lines=0, points=300)  # for one surface of one material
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
    config: Config,
    views: Sequence[KeptFrame] = (),
    fast: bool = False,
) -> Removal:
    """`disparity` is the frame's, repaired, and `masks` are the things' outlines.

    Other `views` serve for things that are nodes.
    """
    assert frame.color is not None
    things = [_corrected(seeds, mask) for seeds, mask in zip(things, masks, strict=True)]
    color, own = frame.color.copy(), seeded(things)
    hole, avoid = _cleared(color, disparity, things, masks, config, fast)
    border, lit = blank_border(frame), color.copy()
    # What the outline has left of a node may be a part of the thing, so it is not continued.
    avoid = (avoid | grown(border, 2) | without_specks(own & ~hole, slack(hole) // 2 + 1)) & ~hole
    # Depth outlines are wider than colour's, so the thing's depth lingers just outside the hole.
    fringe = own & ~hole & grown(hole, 2 * slack(hole))
    masked = np.any(masks, axis=0)
    level, left = np.where(hole & ~(own & masked) | fringe, np.float32(0), disparity), hole
    if views and hole.any() and (spans := _spans(frame, disparity, things, hole)):
        known = replace(frame, color=color, depth=reciprocal(level), masks=None)
        expected = roughly(disparity, ~(hole | avoid))
        color, level, left = recall(
            known, hole, expected, spans, views, FAST_TRIES if fast else TRIES
        )
    edges = _outline(left)
    for seeds, mask in () if fast else zip(things, masks, strict=True):
        if top := top_under(seeds, mask, hole, lit, disparity):
            color, level = _filled_over(top, color, level, left & top.hole, avoid | left)
            edges, left = edges | _outline(top.area) & left & top.hole, left & ~top.hole
    if left.any():
        color, level = fill_with(LIVE if fast else STILL, color, level, left, avoid)
    if not fast and hole.any():
        hole = mend_seams(color, lit, frame.color, hole, masked)
    # Outlines are antialiased, as a camera's edges are.
    outline = _outline(hole) | edges & hole
    color = cv2.copyTo(cv2.GaussianBlur(color, (3, 3), 0.6), outline.view(np.uint8), color)
    color[border] = frame.color[border]
    if fringe.any():
        level[fringe] = roughly(level, hole)[fringe]
    return Removal(color, np.where(hole | fringe, level, disparity), hole)


def _filled_over(
    top: Top, color: ColorImage, level: DisparityImage, hole: Mask, avoid: Mask
) -> tuple[ColorImage, DisparityImage]:
    """The top comes from its own pixels, and what is past its edge from all others."""
    if (on := hole & top.area).any():
        color = fill_with(PLAIN, color, top.disparity * ~on, on, ~top.bare)[0]
        level = np.where(on, top.disparity, level)
    if (past := hole & ~top.area).any():
        color, level = fill_with(STILL, color, level, past, avoid | grown(top.area, slack(hole)))
    return color, level


def _outline(mask: Mask) -> Mask:
    return grown(mask, 1) & ~grown(mask, -1)


def _cleared(
    color: ColorImage,
    disparity: DisparityImage,
    things: Sequence[Seeds],
    masks: Sequence[Mask],
    config: Config,
    fast: bool,
) -> tuple[Mask, Mask]:
    """Lift glows and shadows in place. Returns the hole, and what must not be continued into it."""
    (hole, avoid), reach = np.zeros((2, *disparity.shape), bool), slack(disparity)
    shown = [(seeds, mask) for seeds, mask in zip(things, masks, strict=True) if mask.any()]
    for seeds, mask in shown:
        lift_glow(color, seeds, mask)
    relit = None
    if shown and not fast:
        from scene_graph_ros.rendering.removal.relighting import relight  # it loads PyTorch

        relight(relit := color.copy(), disparity, things, np.any(masks, axis=0), config)
    for seeds, mask in shown:
        front = in_front(mask, seeds, disparity)
        hole |= hole_of(mask, seeds, color, front, fast)
        neighbours = seeds.roles == NEIGHBOUR
        avoid |= front | (neighbours if fast else neighbours & ~backdrops(neighbours, hole, color))
    for deep in [lift_shadow(color, seeds, hole) for seeds, _ in shown]:
        hole |= grown(deep & grown(hole, 2 * reach) & ~hole, reach - 1) & ~avoid
    if relit is not None:  # the network misses hard shadows, and the search soft ones
        np.maximum(color, relit, out=color)
    return hole | grown(hole, reach) & (part_areas(~hole) < (2 * reach) ** 2), avoid


def _spans(
    frame: Frame, disparity: DisparityImage, things: Sequence[Seeds], hole: Mask
) -> list[Points]:
    """World points of each node, and of its hole, which may hold more of it than the map does."""
    points, spans = frame.camera.unproject(reciprocal(disparity)), []
    inside = grown(hole, -3 * slack(hole))
    for seeds in things:
        if seeds.points is not None:
            shown = thin(points[inside & (seeds.gap < LIT)], 100)
            shown = transform(np.asarray(frame.world_T_camera), shown)
            spans.append(np.vstack([thin(seeds.points, 300), shown]))
    return spans


def _corrected(seeds: Seeds, mask: Mask) -> Seeds:
    """Give the seeds that the outline has left out to what they really show.

    A thick patch is a neighbour that the map joined to it, and a fringe is the surface nearby.
    """
    reach, rest = slack(mask), (seeds.roles == OWN) & ~mask
    joined = grown(grown(rest & ~grown(mask, reach // 2), -2 * reach), 4 * reach)
    surfaces = seeds.surfaces.copy()
    for _ in range(4):
        np.copyto(surfaces, cv2.dilate(surfaces, disc(reach)), where=rest & (surfaces == 0))
    return seeds._replace(
        roles=np.where(joined & rest & ~grown(mask, 2), np.uint8(NEIGHBOUR), seeds.roles),
        surfaces=surfaces * ~joined,
    )
