"""What depth and the graph say about the pixels round a thing, before colour is looked at."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from scene_graph_ros.geometry.arrays import (
    DisparityImage,
    Ids,
    Lengths,
    Mask,
    Points,
    Raster,
    thin,
)
from scene_graph_ros.geometry.box import Box, box_rows, fit_box, half_extents
from scene_graph_ros.geometry.masks import Window, grown
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.vocabulary import Kind
from scene_graph_ros.rendering.keyframes import at_most
from scene_graph_ros.rendering.removal.alignment import (
    facing_up,
    height_over_ground,
    on_wall,
    owners_of,
    world_points,
)
from scene_graph_ros.rendering.removal.recall import silhouettes
from scene_graph_ros.sensors.frame import Frame

# A pixel's role. FURNITURE is a neighbour so large that it may go on behind the thing. LOOSE may
# be a part that the map left out, or that it made another node of. Only colour can tell UNSURE.
BACKGROUND, FURNITURE, NEIGHBOUR, UNSURE, LOOSE, OWN = range(6)
# Surfaces are numbered: the one that a thing stands on, those of no node, and then each node's.
GROUND, FIRST_NODE = 1, 3
STRIDE, SAMPLES = 3, 20_000  # every so many pixels are looked up in the map, up to this number
REACH = 0.25  # metres outside its box at which a thing may still have a part
FLAT = 0.015  # metres off a surface that depth noise explains, for each metre of range
LIT = 1.6  # lengths of its shadow out to which a surface is looked at, for its brightness when lit
SHORT_SHADOW = 0.1  # metres; on furniture, darkness further away is seldom this thing's doing
SEAM = 0.05  # metres between the points of two pieces where they join
SEAM_POINTS = 0.4  # a seam has this many, over the root of the smaller piece's: it spans the piece
UNLIKE = 0.35  # the log of the ratio of two pieces' colours, above which they are two things
ALL_WALL = 0.95  # with a larger share of it on the wall, a thing is flat and of that colour
PEER = 2  # times a thing's volume; the box of a larger neighbour, such as a table, is mostly empty
LARGE = 0.45  # metres; a smaller neighbour is not continued behind the thing


class Site(NamedTuple):
    """A thing's class, and its box where a posed frame sees it, allowing for drift.

    `rivals` are the boxes of neighbours that a pixel with no depth may show instead.
    """

    frame: Frame
    box: Box
    kind: Kind
    rivals: Sequence[Box] = ()
    on_furniture: bool = False  # which has a hard top

    @property
    def eye(self) -> Points:
        return np.asarray(self.frame.world_T_camera)[:3, 3]

    def points(self, disparity: DisparityImage, window: Window, size: tuple[int, ...]) -> Points:
        """The (H, W, 3) world points of a window of the frame, at this width and height."""
        return world_points(self.frame, disparity, window, size)


class Seeds(NamedTuple):
    """Images of the frame's size.

    `surfaces` numbers those that the thing's shadow may fall on, from 1. `gap` is the distance from
    the thing to each pixel, in lengths of its shadow. `points` are world points that span it.
    For a chair, `under` is the floor that shows through its box. `even` is the floor, the walls
    and a table's top, on which a change of brightness is likely to be a shadow.
    A thing with a box has a `site`.
    """

    roles: Ids
    surfaces: Ids
    gap: Raster
    points: Points | None = None
    under: Mask | None = None
    even: Mask | None = None
    site: Site | None = None


def things_of_nodes(frame: Frame, graph: SceneGraph, nodes: Sequence[Node]) -> dict[int, Seeds]:
    """The seeds of each of these nodes that a posed frame shows, and of their fragments, by id."""
    mapped = (node for node in nodes if node.points is not None)
    fragments = [n for node in mapped for n in _nodes_near(graph, node) if _is_fragment(n, node)]
    nodes = [*nodes, *fragments]
    ids = [node.id for node in nodes]
    seeds = {node.id: seeds_of_node(frame, graph, node, ids) for node in nodes}
    return {i: one for i, one in seeds.items() if (one.roles == OWN).any()}


def seeds_of_node(frame: Frame, graph: SceneGraph, node: Node, going: Collection[int]) -> Seeds:
    """For a node of the graph, in a posed frame. The nodes in `going` are not its neighbours."""
    assert frame.world_T_camera is not None
    nodes, full = _nodes_near(graph, node), frame.depth.shape[::-1]
    pieces = [other for other in nodes if other is node or _is_piece(other, node)]
    box = Box.around(np.vstack([piece.solid.corners() for piece in pieces]), node.solid.yaw)
    scale = min(1 / STRIDE, (SAMPLES / frame.depth.size) ** 0.5)
    small = at_most(replace(frame, masks=None), round(scale * max(full)))
    depth, shape = small.depth, small.depth.shape
    points = transform(frame.world_T_camera, small.camera.unproject(depth).reshape(-1, 3))
    grid = points.reshape(*shape, 3).copy()
    depth, shadow = depth.ravel(), float(np.clip(0.5 * box.size[2], 0.06, 0.35))
    gap = np.where(depth > 0, _distance(box, points), np.inf)
    near = np.flatnonzero(gap < max(2 * REACH, LIT * shadow))
    owners, drift = owners_of(nodes, points[near], box)
    points[near] += drift
    noise = FLAT * np.maximum(depth[near], 0.7)

    holder = graph.supports().get(node.id)
    kinds = [OWN if n in pieces else _role(n, node, going, holder) for n in nodes]
    local = np.array([*kinds, LOOSE], np.uint8)[owners]
    surfaces_near = owners + FIRST_NODE
    level = facing_up(grid)[near] & (local != OWN) & (gap[near] < REACH)
    if (height := height_over_ground(points[near], level, box)) is not None:
        surfaces_near[abs(height) < noise] = GROUND
        low, own = height < noise, local == OWN
        local[low & ~own] = BACKGROUND
        if holder and not graph.node(holder.object).is_a('seat'):
            # The front of a cabinet must not be continued above its top.
            fronts = np.array(
                [n.id == holder.object and not n.kind.structural for n in nodes] + [False]
            )
            local[fronts[owners] & (height < -2 * noise)] = NEIGHBOUR
        if box.size[2] > 4 * np.median(noise):  # or the thing itself is as flat as the noise
            local[low & own] = UNSURE  # its foot or the ground: only colour can tell
    local[(gap[near] > REACH) & (local > NEIGHBOUR)] = BACKGROUND

    on_room = np.array([_is_shell(n) for n in nodes] + [False])[owners]
    gap[near[~on_room]] *= max(shadow / SHORT_SHADOW, 1)

    roles: Ids = np.where(depth > 0, BACKGROUND, UNSURE).astype(np.uint8)
    surfaces: Ids = np.zeros_like(roles)
    roles[near], surfaces[near] = (
        local,
        surfaces_near.clip(max=255) * np.isin(local, (BACKGROUND, UNSURE, LOOSE)),
    )
    if node.points is not None and node.kind.flat != 'upright':
        own, bare = (
            one.reshape(shape) for one in (roles == OWN, (roles == BACKGROUND) & (surfaces > 0))
        )
        if (wall := on_wall(small, own, bare).ravel()).sum() < ALL_WALL * own.sum():
            roles[wall] = BACKGROUND
            surfaces[wall] = np.bincount(surfaces[surfaces > GROUND], minlength=1).argmax()
    even = np.zeros_like(roles)
    on_top = holder is not None and graph.node(holder.object).kind.holds == 'top'
    even[near] = on_room | (surfaces_near == GROUND) & on_top
    if not on_top and any(_shares_shadow(other, node) for other in nodes):
        even[surfaces == GROUND] = 0
    roles, surfaces, gap, even = (
        cv2.resize(image.reshape(shape), full, interpolation=cv2.INTER_NEAREST_EXACT)
        for image in (roles, surfaces, np.minimum(gap / shadow, 9).astype(np.float32), even)
    )
    spans = [n.solid.corners() if n.points is None else thin(n.points, 1500) for n in pieces]
    under = (
        silhouettes(frame, [box.corners()], 0) & (surfaces == GROUND)
        if node.is_a('chair')
        else None
    )
    others = (n for n in nodes if not (n in pieces or n.id in going or _is_shell(n)))
    rivals = [n.solid.moved(-drift) for n in others if n.solid.volume < PEER * box.volume]
    site = Site(frame, box.moved(-drift), node.kind, rivals, _has_top(graph, holder))
    return Seeds(roles, surfaces, gap, np.vstack(spans), under, even.view(bool), site)


def seeds_of_mask(own: Mask, others: Mask) -> Seeds:
    """For a thing with no box, whose pixels are roughly known. Its shadow is not looked for."""
    roles = np.where(others, NEIGHBOUR, np.where(grown(own, 6), LOOSE, BACKGROUND)).astype(np.uint8)
    roles[own] = OWN
    return Seeds(roles, np.zeros_like(roles), np.zeros(roles.shape, np.float32))


def seeded(things: Sequence[Seeds]) -> Mask:
    """The pixels that the map gives to any of some things."""
    return np.asarray(np.any([one.roles == OWN for one in things], axis=0))


def is_fitting(kind: Kind) -> bool:
    """Whether a class belongs flat on a wall, as pictures and doors do and monitors do not."""
    return kind.flat == 'upright' and 'wall' in kind.on[:1]


def _distance(box: Box, points: Points) -> Lengths:
    outside = (abs(box.local(points)) - np.divide(box.size, 2)).clip(0)
    return np.asarray(np.sqrt(np.einsum('ij,ij->i', outside, outside)))


def _nodes_near(graph: SceneGraph, node: Node) -> list[Node]:
    """Largest first."""
    boxed = [other for other in graph.nodes if other.box and other.id != node.id]
    rows = box_rows(other.solid for other in boxed)
    apart = (
        abs(rows[:, :3] - node.solid.center)
        - half_extents(rows)
        - half_extents(node.solid.row[None])
    )
    near = compress(boxed, apart.max(axis=1) < 2 * REACH)
    return sorted([node, *near], key=lambda n: (not n.kind.structural, -n.solid.volume))


def _is_piece(other: Node, node: Node) -> bool:
    """Whether the map has split one thing: two nodes are alike, joined, and no larger than one."""
    if other.label != node.label or node.kind.broad or other.kind.structural:
        return False
    if node.points is None or node.colors is None or other.points is None or other.colors is None:
        return False
    near = other.points[node.solid.contains(other.points, SEAM)]
    seam = np.isfinite(KDTree(node.points).query(near, distance_upper_bound=SEAM)[0]).sum()
    colors = [np.log(np.median(one, axis=0) + 20) for one in (node.colors, other.colors)]
    joined = seam >= SEAM_POINTS * min(len(node.points), len(other.points)) ** 0.5
    length = max(fit_box(np.vstack([node.points, other.points])).size[:2])
    alike = abs(colors[0] - colors[1]).max() < UNLIKE
    return bool(joined and alike and length <= node.kind.length[1])


def _shares_shadow(other: Node, node: Node) -> bool:
    """Whether a seat is pushed in at a table. Most of the shadow under it is then the table's."""
    return node.is_a('seat') and other.is_a('table') and other.solid.shared_volume(node.solid) > 0


def _has_top(graph: SceneGraph, holder: Edge | None) -> bool:
    under = holder and graph.node(holder.object)
    return bool(under and under.is_a('furniture') and not (under.is_a('seat') or under.is_a('bed')))


def _is_shell(node: Node) -> bool:
    return node.kind.structural or node.is_a('door')


def _is_fragment(other: Node, node: Node) -> bool:
    """Whether a node is a part with a colour of its own, such as a printer's tray.

    It has the thing's class and touches it, but is too small to be another of that class.
    """
    if other.label != node.label or node.kind.broad or other.points is None:
        return False
    small = max(other.solid.size) < node.kind.length[0] < max(node.solid.size)
    touches = bool(node.solid.contains(other.points, SEAM).any())
    return small and touches and not _is_piece(other, node)


def _role(other: Node, node: Node, going: Collection[int], holder: Edge | None) -> int:
    if other.id in going:
        return LOOSE
    if _is_shell(other) or (holder and other.id == holder.object):
        return BACKGROUND
    alike = other.kind.broad or other.is_a(node.label) or node.is_a(other.label)
    smaller = other.solid.volume < 3 * node.solid.volume
    if alike and smaller and other.solid.shared_volume(node.solid) > 0:
        return LOOSE
    large = max(other.solid.size) > max(LARGE, 0.7 * max(node.solid.size))
    return FURNITURE if large and not is_fitting(other.kind) else NEIGHBOUR
