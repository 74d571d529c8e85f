"""Where a thing's legs, stem or foot may be. The map seldom has them, as they are thin or dark."""

from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.arrays import Mask, Points, thin
from scene_graph_ros.geometry.box import Box, crossing, fit_box
from scene_graph_ros.rendering.removal.parts import core, parts_at
from scene_graph_ros.rendering.removal.seeds import Site

LEGGED = 'chair', 'stool', 'bench', 'table'
ON_PEDESTAL = 'lamp', 'fan', 'screen', 'globe'
NARROWEST = 0.24  # metres; a pedestal needs a foot of about this width
SPLAY = 0.05  # metres by which legs reach out of the box of what they carry
FOOT, SNUG = 0.6, 0.8  # of the sides of a thing's box, that its foot and its legs usually span
SCREEN_STAND = 0.6  # of a screen's height, which its stand does not exceed


class StandSpace(NamedTuple):
    """The pixels that see into the space under a thing, and those whose depth lies in that space.

    Each of `extents` is a guess at how far its legs or its pedestal reach. `foot` is where a
    pedestal would meet its support, or go behind something.
    """

    seen: Mask
    filled: Mask
    extents: list[Mask]
    foot: Mask


def stand_space(site: Site, points: Points, body: Mask) -> StandSpace | None:
    """`points` are the (H, W, 3) world points of some pixels, of which `body` shows the thing.

    Returns None for a class that has neither legs nor a pedestal.
    """
    pedestal = any(map(site.kind.is_a, ON_PEDESTAL)) and 'ceiling' not in site.kind.on[:1]
    if not body.any() or not (pedestal or any(map(site.kind.is_a, LEGGED))):
        return None
    shown, box, foot = thin(points[core(body, 1)], 300).astype(float), site.box, np.zeros_like(body)
    if pedestal:
        box, foot = _pedestal(site, shown, points, body)
        extents = [_scaled(box, FOOT, 0)]
    else:
        guesses = Box.around(shown, box.yaw, 0.03), _scaled(box, SNUG, 0)
        extents = [one.spanning(box.bottom, box.bottom + box.size[2] / 3) for one in guesses]
    space = _seen(box.widened(SPLAY), site.eye, points)
    space = parts_at(space | body, body) & ~body
    solid = (extents[0] if pedestal else box).widened(SPLAY)
    filled = space & solid.contains(points.reshape(-1, 3)).reshape(body.shape)
    return StandSpace(
        space, filled, [space & _seen(one, site.eye, points) for one in extents], foot
    )


def _seen(box: Box, eye: Points, points: Points) -> Mask:
    """The pixels that see into a box, with nothing in front of it."""
    enters, leaves = crossing(box, eye, points)
    return np.asarray(enters < np.minimum(leaves, 1))


def _pedestal(site: Site, shown: Points, points: Points, body: Mask) -> tuple[Box, Mask]:
    """The space under some points, and the pixels at which its axis ends.

    The axis goes down until the frame shows something in front of it, such as the top of a table.
    The graph's supports are no guide: a shade with no stem is said to rest on whatever is nearest.
    """
    box, screen = fit_box(shown, 0.05), site.kind.is_a('screen')
    tallest = (1 + SCREEN_STAND) * box.size[2] if screen else site.kind.height[1]
    # Only the front of a round shade is seen, so it is taken to be as deep as it is wide.
    box = _scaled(box, 1, NARROWEST if screen else max(*box.size[:2], NARROWEST))
    axis = _scaled(box, 0, NARROWEST / 3).spanning(box.top - tallest, box.center[2])
    stem = parts_at(_seen(axis, site.eye, points) | body, body) & ~body
    heights = site.eye[2] + crossing(axis, site.eye, points)[0] * (points[..., 2] - site.eye[2])
    end = heights[stem].min(initial=box.bottom)
    return box.spanning(end, box.bottom), stem & (heights < end + NARROWEST / 3)


def _scaled(box: Box, share: float, least: float) -> Box:
    """With a share of its footprint's sides, but of at least so many metres."""
    length, width = (max(share * side, least) for side in box.size[:2])
    return Box(box.center, (length, width, box.size[2]), box.yaw)
