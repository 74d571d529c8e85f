"""A room as boxes that rest on one another."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import shapely

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import BoxRows, Mask
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.building import Doorway
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.planning.nearby import related_near
from scene_graph_ros.planning.solver.bounds import Bounds
from scene_graph_ros.planning.solver.obstacles import ObstacleModel, Obstacles

ROUGH_WALL = 0.12  # metres; a scanned wall's box that is thicker is not all wall
HOLDER_REACH = 0.5  # metres; no object is held by another that is further away
PASSAGE = 0.6  # metres to each side of a doorway that stay clear


@dataclass
class World:
    """The nodes that have a box, the id of what holds each one up, and where walls really are.

    `passages` are the spaces in and before doorways, which nothing may be put in. A world is
    `rough` if furniture stands in a thick wall's box, a sign that the boxes were drawn loosely.
    """

    nodes: dict[int, Node]
    holders: dict[int, int]
    walls: dict[int, Node]
    passages: tuple[Box, ...] = ()
    rough: bool = False

    @classmethod
    def of(cls, graph: SceneGraph) -> 'World':
        """A graph's world. Where it has no support edge, the support is computed from the boxes."""
        nodes, stated = {node.id: node for node in graph.nodes if node.box}, graph.supports()
        objects = [i for i, node in nodes.items() if not node.kind.structural]
        unheld = [i for i in objects if i not in stated]
        implied = related_near(graph, unheld, HOLDER_REACH).supports() if unheld else {}
        world = cls(nodes, {}, {}, tuple(box for one in graph.doorways for box in _passages(one)))
        for i in objects:
            edge = stated.get(i) or implied.get(i)
            if edge and edge.object in nodes and i not in (edge.object, *world.below(edge.object)):
                world.holders[i] = edge.object
        floors = {i for i, node in nodes.items() if node.is_a('floor')}
        standing = Bounds({i: nodes[i].solid for i in objects if world.holders.get(i) in floors})
        for i, node in nodes.items():
            if node.box and node.is_a('wall') and min(node.box.size[:2]) > ROUGH_WALL:
                boxes = [nodes[near].solid for near in standing.near(node.box)]
                world.walls[i] = replace(node, box=_trimmed(node.box, boxes))
                world.rough |= min(world.walls[i].solid.size) < min(node.box.size) - ROUGH_WALL / 4
        return world

    def copy(self) -> 'World':
        return replace(self, nodes=dict(self.nodes), holders=dict(self.holders))

    def holder(self, node_id: int) -> Node | None:
        return self.nodes[self.holders[node_id]] if node_id in self.holders else None

    def below(self, node_id: int) -> list[int]:
        """What holds the node, what holds that, and so on. A cycle is followed only once."""
        chain: list[int] = []
        while node_id in self.holders and self.holders[node_id] not in chain:
            chain.append(node_id := self.holders[node_id])
        return chain

    def floors(self) -> list[Box]:
        return [node.box for node in self.nodes.values() if node.box and node.is_a('floor')]

    def obstacles(
        self,
        *others: Node,
        extent: ObstacleModel = 'box',
        excused: Mapping[int, float] | None = None,
    ) -> Obstacles:
        """The nodes and `others` as obstacles. Of a loose wall, only the middle counts."""
        walls = self.walls
        if extent == 'loose box':
            walls = {i: _middle(node) for i, node in self.nodes.items() if i in walls}
        nodes = [*(walls.get(i, node) for i, node in self.nodes.items()), *others]
        return Obstacles(nodes, self.passages, extent, excused)

    def faces_the_room(self, rows: BoxRows) -> Mask:
        """Which of these boxes on a wall have floor in front of them, and so face the room."""
        ahead = rows[:, :3] + 0.4 * np.transpose(
            [np.cos(rows[:, 6]), np.sin(rows[:, 6]), 0 * rows[:, 6]]
        )
        floors = [footprint_of(node) for node in self.nodes.values() if node.is_a('floor')]
        over = [shapely.contains_xy(floor, ahead[:, :2]) for floor in floors]
        return np.any(over or [np.ones(len(rows), bool)], axis=0)

    def carried(self, node_id: int) -> list[int]:
        """What rests directly on it."""
        return [i for i, holder in self.holders.items() if holder == node_id and i in self.nodes]


def _passages(doorway: Doorway) -> list[Box]:
    """The spaces to keep clear: one for a doorway, and one at each end of stairs."""
    ends = [doorway, *([replace(doorway, center=doorway.landing)] if doorway.landing else [])]
    return [end.passage(PASSAGE) for end in ends]


def is_underfoot(node: Node) -> bool:
    """Whether it lies flat on the floor and can be driven over, as a carpet can."""
    return node.kind.flat == 'level' and node.kind.on[:1] == ('floor',)


def footprint_of(node: Node) -> shapely.Polygon:
    """A node's footprint: its `outline` if it has one, as an L-shaped floor does, or its box's."""
    assert node.box
    try:
        return shapely.Polygon(node.extra.get('outline') or node.box.corners()[:4, :2])
    except (ValueError, TypeError) as error:
        raise InputError(f'the outline of node {node.id} is not a list of x and y') from error


def _middle(wall: Node) -> Node:
    x, y, z = wall.solid.size
    size = (ROUGH_WALL / 2, y, z) if x < y else (x, ROUGH_WALL / 2, z)
    return replace(wall, box=replace(wall.solid, size=size))


def _trimmed(wall: Box, standing: list[Box]) -> Box:
    """A thick wall's box without the depth that furniture stands in, which must be a recess."""
    axis, (low, high) = int(wall.size[1] < wall.size[0]), np.multiply([[-0.5], [0.5]], wall.size)
    for box in (box for box in standing if box.shared_volume(wall) > 0):
        across = wall.local(box.corners())[:, axis]
        if across.mean() > 0:
            high[axis] = np.clip(across.min(), ROUGH_WALL / 4, high[axis])
        else:
            low[axis] = np.clip(across.max(), low[axis], -ROUGH_WALL / 4)
    return Box.from_row(np.array([*wall.placed((low + high) / 2), *(high - low), wall.yaw]))
