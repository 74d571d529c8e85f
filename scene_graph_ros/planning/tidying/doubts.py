"""Reasons to leave a thing that seems to be out of place, because the map may be wrong."""

from collections.abc import Callable

from scene_graph_ros.geometry.box import Box, shared_area
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import Kind
from scene_graph_ros.planning.solver.bounds import Bounds
from scene_graph_ros.planning.solver.world import World
from scene_graph_ros.planning.tidying.beliefs import SURE, Beliefs, family_of, is_guessed, is_whole
from scene_graph_ros.planning.tidying.choices import name_of
from scene_graph_ros.planning.tidying.folding import is_foldable
from scene_graph_ros.planning.tidying.stacking import is_flat, is_reading_matter

FEWEST_POINTS = 40
STEP = 0.12  # metres between a thing's bottom and a surface that it may rest on
# Shares of a thing's footprint: over furniture that it may be on, and that it surely is on.
SHARED, CARRIED = 0.25, 0.5


class Doubts:
    """Each check gives its reason as the end of a sentence, or '' if there is no doubt."""

    def __init__(self, world: World, beliefs: Beliefs) -> None:
        self._world, self._beliefs = world, beliefs
        furniture = {i: node.solid for i, node in world.nodes.items() if node.is_a('furniture')}
        self._furniture = Bounds(furniture)

    def of_name(self, node: Node, holds: Callable[[Kind], bool], least: float = SURE) -> str:
        """A doubt about its name. `holds` tells for which classes the move would be right."""
        if self._beliefs.sureness(node, holds) < least:
            return 'its name is not sure'
        if not is_guessed(node):
            return ''
        if node.points is not None and len(node.points) < FEWEST_POINTS:
            return 'too little of it was seen'
        if not is_whole(node) or (is_reading_matter(node.kind) and not is_flat(node.solid)):
            return 'its shape does not fit its name'
        return ''

    def of_family(self, node: Node) -> str:
        """A doubt about its name, for a move that suits its whole family of classes."""
        return self.of_name(node, family_of(node.kind))

    def of_place(self, node: Node, holder: Node, suits: Callable[[Kind], bool]) -> str:
        """A doubt about what it is on. `suits` tells which classes of holder it could stay on."""
        if self._beliefs.sureness(holder, lambda kind: not suits(kind)) < SURE:
            return f'the name of {name_of(holder)}, which it is on, is not sure'
        if node.points is None or not is_guessed(node):
            return ''
        box, on_floor = node.solid, holder.is_a('floor') or holder.is_a('carpet')
        if on_floor and box.bottom - holder.solid.top > STEP:
            return 'it does not reach the floor'
        # Shoes are seldom on a desk, so a thing that is called a shoe there is seldom one.
        if node.kind.on[0] == 'floor' and holder.kind.holds == 'top':
            return 'such a thing is so seldom there that it is probably misnamed'
        if not on_floor and not _rests_on(node, holder):
            return 'it is not clear what it is on'
        for other in (self._world.nodes[i] for i in self._furniture.near(box) if i != holder.id):
            own = other.solid
            if _share_over(box, own) < SHARED:
                continue
            if suits(other.kind) and box.bottom - STEP < own.top < box.top + STEP:
                return f'it may be on {name_of(other)}'
            if on_floor and not other.is_a('table') and own.shared_volume(box) > 0:
                return f'it may be part of {name_of(other)}'
        return ''


def _rests_on(node: Node, holder: Node) -> bool:
    """Whether it really rests on this holder. A map may name one that it is only beside."""
    if not holder.is_a('furniture'):
        return False
    if is_foldable(node.kind):  # it may hang over an edge, and hide what is under it
        return True
    touches = holder.points is None or node.solid.contains(holder.points, STEP / 2).any()
    return bool(touches) and _share_over(node.solid, holder.solid) > CARRIED


def _share_over(box: Box, other: Box) -> float:
    return shared_area(box.row, other.row) / (box.size[0] * box.size[1])
