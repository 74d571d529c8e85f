"""Which of a goal's changes need drawing, and which of those are drawn as one."""

import math
from collections.abc import Sequence

import numpy as np

from scene_graph_ros.geometry.box import wrap
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.rendering.sight import Alteration

# A map is no more exact than this: metres sideways, metres up or down, and radians.
BARELY, BARELY_UP, BARELY_TURNED = 0.04, 0.08, 0.1


def barely_moves(change: Alteration) -> bool:
    """As does what stood on a thing, once that is replaced by one of the same height."""
    if not (change.old and change.new and change.is_move):
        return False
    old, new = change.old.solid, change.new.solid
    x, y, z = np.subtract(new.center, old.center).tolist()
    near = old.size == new.size and math.hypot(x, y) < BARELY and abs(z) < BARELY_UP
    return near and abs(wrap(new.yaw - old.yaw)) < BARELY_TURNED


def moving_together(changes: Sequence[Alteration], graph: SceneGraph) -> list[list[Alteration]]:
    """What comes to a new place, lowest first. A moved thing is followed by what it carries."""
    groups: dict[int, list[Alteration]] = {}
    found, supports = list[list[Alteration]](), graph.supports()
    coming = [(change.new, change) for change in changes if change.new]
    for node, change in sorted(coming, key=lambda pair: pair[0].solid.bottom):
        group = groups.get(supports[node.id].object) if node.id in supports else None
        if not (group and _carries(group[0], change)):
            found.append(group := [])
        group.append(change)
        groups[node.id] = group
    return found


def _carries(holder: Alteration, change: Alteration) -> bool:
    if not (holder.old and holder.new and change.old and change.new):
        return False
    place = holder.new.solid.placed(holder.old.solid.local(np.array(change.old.solid.center)))
    return holder.is_move and change.is_move and math.dist(place, change.new.solid.center) < 0.02
