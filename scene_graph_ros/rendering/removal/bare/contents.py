"""Which pixels show a room's things, and which its fittings: doors, windows and pictures."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.arrays import DisparityImage, Ids, Mask
from scene_graph_ros.geometry.masks import grown
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.vocabulary import kind_of
from scene_graph_ros.rendering.ldi.image import ROOM
from scene_graph_ros.rendering.removal.bare.shell import PROUD, Shell
from scene_graph_ros.rendering.removal.outlines.masking import Outline
from scene_graph_ros.rendering.removal.parts import slack
from scene_graph_ros.rendering.removal.seeds import OWN, Seeds, is_fitting, seeds_of_node
from scene_graph_ros.rendering.sight import SEEN, share_seen
from scene_graph_ros.sensors.frame import Frame

HUNG = 0.15  # metres from its wall, within which a fitting is
STANDING_OUT = 0.3  # of an object, that is in front of the room if it is a thing
SPECK = 0.0005  # of the image; a smaller object is noise in the depth
FOUND = 0.7  # of a thing's seeds; if depth has found fewer, the thing is outlined
SMALL = 0.08  # of the image; depth would not have missed a larger thing, so that is a misnamed wall


class Contents(NamedTuple):
    """`things` go from an empty room. `fittings` stay, since they make it recognisable."""

    things: Mask
    fittings: Mask
    clear: Mask  # too far from any wall to be a fitting


def contents_of(
    frame: Frame, disparity: DisparityImage, shell: Shell, ids: Ids, labels: dict[int, str]
) -> Contents:
    """By depth. `ids` and `labels` are the objects', as `Instances` has them; each goes whole."""
    clear = shell.standing_out(disparity, HUNG)
    fittings = np.isin(ids, [i for i, name in labels.items() if is_fitting(kind_of(name))]) & ~clear
    # What the map has no node for may be a door's frame, or a wall that it has a little wrong.
    proud = np.where(ids < 0, clear, shell.standing_out(disparity, PROUD))
    proud &= (frame.depth > 0) & ~fittings
    values, numbers = np.unique(ids[::4, ::4], return_inverse=True)
    counts, out = (np.bincount(numbers.ravel(), w) for w in (None, proud[::4, ::4].ravel()))
    going = (out > STANDING_OUT * counts) & (out > SPECK * numbers.size) & (values != ROOM)
    return Contents(np.isin(ids, values[going]) & ~fittings, fittings, clear)


def outlined(
    found: Contents, frame: Frame, graph: SceneGraph, outline: Callable[[Seeds], Outline]
) -> Contents:
    """With what depth cannot tell from the room: small or thin things, and fittings' edges."""
    things, fittings = found.things.copy(), found.fittings.copy()
    beside = grown(things, 4 * slack(things))
    for node in graph.nodes:
        if not node.box or node.kind.structural or share_seen(frame, node.box) < SEEN:
            continue
        seeds = seeds_of_node(frame, graph, node, ())
        own = seeds.roles == OWN
        if is_fitting(node.kind):
            if beside[own].any():
                fittings |= outline(seeds).whole & ~found.clear
        elif own.any() and things[own].mean() < FOUND and _rests(node, graph):
            mask = outline(seeds).whole
            things |= mask & (mask.mean() < SMALL)
    return Contents(things & ~fittings, fittings, found.clear)


def _rests(node: Node, graph: SceneGraph) -> bool:
    """On anything but a wall. What is flat on a wall is often a misnamed part of a picture."""
    holder = graph.supports().get(node.id)
    return holder is not None and not graph.node(holder.object).is_a('wall')
