"""What depth and the graph say about the pixels round a thing, before colour is looked at."""

from collections.abc import Collection, Sequence
from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from scene_graph_ros.geometry.arrays import Array, thin
from scene_graph_ros.geometry.box import Box, box_rows, fit_box, half_extents
from scene_graph_ros.geometry.masks import grown
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.sensors.frame import Frame

# A pixel's role. FURNITURE is a neighbour so large that it may go on behind the thing. LOOSE may
# be a part that the map left out, or that it made another node of. UNSURE has no depth to tell by.
BACKGROUND, FURNITURE, NEIGHBOUR, UNSURE, LOOSE, OWN = range(6)
GROUND = 1  # the number of the surface that a thing stands on
STRIDE, SAMPLES = 3, 20_000  # every so many pixels are looked up in the map, up to this number
REACH = 0.25  # metres outside its box at which a thing may still have a part
ON_NODE = 0.05  # metres from a node's points or box, within which a pixel shows that node
FLAT = 0.015  # metres off a surface that depth noise explains, for each metre of range
LIT = 1.6  # lengths of its shadow out to which a surface is looked at, for its brightness when lit
SHORT_SHADOW = 0.1  # metres; on furniture, darkness further away is seldom this thing's doing
SEAM = 0.05  # metres between the points of two pieces where they join
SEAM_POINTS = 0.4  # a seam has this many, over the root of the smaller piece's: it spans the piece
UNLIKE = 0.35  # the log of the ratio of two pieces' colours, above which they are two things
LARGE = 0.45  # metres
DRIFT = 0.12  # metres by which the frame's pose may disagree with the map


class Seeds(NamedTuple):
    """Images of the frame's size.

    `surfaces` numbers those that the thing's shadow may fall on, from 1. `gap` is the distance from
    the thing to each pixel, in lengths of its shadow. `points` are world points that span it.
    """

    roles: Array
    surfaces: Array
    gap: Array
    points: Array | None = None


def things_of_nodes(frame: Frame, graph: SceneGraph, nodes: Sequence[Node]) -> dict[int, Seeds]:
    """The seeds of each of these nodes that a posed frame shows, by id."""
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
    camera = frame.camera.resized(*(max(round(scale * side), 1) for side in full))
    shape = camera.height, camera.width
    depth = cv2.resize(frame.depth, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    points = transform(frame.world_T_camera, camera.unproject(depth).reshape(-1, 3))
    grid = points.reshape(*shape, 3).copy()
    depth, shadow = depth.ravel(), float(np.clip(0.5 * box.size[2], 0.06, 0.35))
    gap = np.where(depth > 0, _distance(box, points), np.inf)
    near = np.flatnonzero(gap < max(2 * REACH, LIT * shadow))
    owners, points[near] = _owners(nodes, points[near], box)
    noise = FLAT * np.maximum(depth[near], 0.7)

    holder = graph.supports().get(node.id)
    kinds = [OWN if n in pieces else _role(n, node, going, holder) for n in nodes]
    local = np.array([*kinds, LOOSE], np.uint8)[owners]
    surfaces_near = owners + GROUND + 2
    level = _facing_up(grid)[near] & (local != OWN) & (gap[near] < REACH)
    if (height := _height_over_ground(points[near], level, box)) is not None:
        surfaces_near[abs(height) < noise] = GROUND
        low, own = height < noise, local == OWN
        local[low & ~own] = BACKGROUND
        if holder:  # the front of a cabinet must not be continued above its top
            fronts = np.array(
                [n.id == holder.object and not n.kind.structural for n in nodes] + [False]
            )
            local[fronts[owners] & (height < -2 * noise)] = NEIGHBOUR
        if box.size[2] > 3 * np.median(noise):  # or the thing itself is as flat as the noise
            local[low & own] = UNSURE  # its foot or the ground: only colour can tell
    local[(gap[near] > REACH) & (local > NEIGHBOUR)] = BACKGROUND

    on_room = np.array([n.kind.structural for n in nodes] + [False])[owners]
    gap[near[~on_room]] *= max(shadow / SHORT_SHADOW, 1)

    roles = np.where(depth > 0, BACKGROUND, UNSURE).astype(np.uint8)
    surfaces = np.zeros_like(roles)
    roles[near], surfaces[near] = (
        local,
        surfaces_near.clip(max=255) * np.isin(local, (BACKGROUND, UNSURE, LOOSE)),
    )
    roles, surfaces, gap = (
        cv2.resize(image.reshape(shape), full, interpolation=cv2.INTER_NEAREST_EXACT)
        for image in (roles, surfaces, np.minimum(gap / shadow, 9).astype(np.float32))
    )
    spans = [n.solid.corners() if n.points is None else thin(n.points, 300) for n in pieces]
    return Seeds(roles, surfaces, gap, np.vstack(spans))


def seeds_of_mask(own: Array, others: Array) -> Seeds:
    """For a thing with no box, whose pixels are roughly known. Its shadow is not looked for."""
    roles = np.where(others, NEIGHBOUR, np.where(grown(own, 6), LOOSE, BACKGROUND)).astype(np.uint8)
    roles[own] = OWN
    return Seeds(roles, np.zeros_like(roles), np.zeros(roles.shape, np.float32))


def _distance(box: Box, points: Array) -> Array:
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
    return bool(
        joined and length <= node.kind.length[1] and abs(colors[0] - colors[1]).max() < UNLIKE
    )


def _role(other: Node, node: Node, going: Collection[int], holder: Edge | None) -> int:
    if other.id in going:
        return LOOSE
    if other.kind.structural or (holder and other.id == holder.object):
        return BACKGROUND
    shared = other.solid.shared_volume(node.solid) / min(other.solid.volume, node.solid.volume)
    alike = other.kind.broad or other.is_a(node.label) or node.is_a(other.label)
    if alike and shared > 0 and other.solid.volume < 3 * node.solid.volume:
        return LOOSE
    hangs = other.kind.flat == 'upright' and other.kind.on[0] == 'wall' and not other.is_a('door')
    large = max(other.solid.size) > max(LARGE, 0.7 * max(node.solid.size))
    return FURNITURE if large and not hangs else NEIGHBOUR


def _owners(nodes: list[Node], points: Array, box: Box) -> tuple[Array, Array]:
    """The index of each point's node or -1, and the points once they are aligned with the map."""
    owners = np.full(len(points), -1)
    clouds = {
        i: n.points[box.contains(n.points, 3 * REACH)]
        for i, n in enumerate(nodes)
        if n.points is not None and len(n.points) > 20
    }
    if len(points) and sum(map(len, clouds.values())):
        tree = KDTree(np.vstack(list(clouds.values())), balanced_tree=False)
        points = points + _drift(tree, thin(points[box.contains(points, DRIFT)], 300))
        indices = np.repeat([*clouds, -1], [*map(len, clouds.values()), 1])
        owners = indices[tree.query(points, distance_upper_bound=ON_NODE)[1]]
    unclaimed = owners < 0
    for i, node in enumerate(nodes):
        if i not in clouds:
            owners[node.solid.contains(points, ON_NODE / 2)] = i
        elif node.kind.structural:  # its points are sparse
            owners[unclaimed & node.solid.contains(points, ON_NODE / 2)] = i
    for i, node in enumerate(nodes):
        if i in clouds and not node.kind.structural:
            owners[(owners < 0) & node.solid.contains(points)] = i
    return owners, points


def _drift(tree: KDTree, points: Array) -> Array:
    """The shift that brings some of the frame's points onto the map's: ICP with no rotation."""
    shift = np.zeros(3)
    for _ in range(6):
        distances, nearest = tree.query(points + shift, distance_upper_bound=DRIFT)
        if (found := np.isfinite(distances)).sum() < 20:
            break
        shift = (tree.data[nearest[found]] - points[found]).mean(axis=0)
    return shift


def _facing_up(grid: Array) -> Array:
    """For each point of an (H, W, 3) grid, flattened: whether its surface is about level."""
    across, down = (cv2.Sobel(grid, -1, *order, ksize=5) for order in ((1, 0), (0, 1)))
    normals = np.cross(across, down).reshape(-1, 3)
    return np.asarray(normals[:, 2] ** 2 > 0.8 * np.einsum('ij,ij->i', normals, normals))


def _height_over_ground(points: Array, level: Array, box: Box) -> Array | None:
    """Above the plane that a box stands on, fitted to those points that are on `level` surfaces."""
    local = points - (*box.center[:2], box.bottom)
    sample = thin(local[level & (abs(local[:, 2]) < DRIFT)], 500)
    if len(sample) < 20:
        return None
    terms, plane = (
        np.column_stack([sample[:, :2], np.ones(len(sample))]),
        [0, 0, np.median(sample[:, 2])],
    )
    for _ in range(3):
        errors = abs(terms @ plane - sample[:, 2])
        close = errors <= 1.5 * np.median(errors)
        plane = np.linalg.lstsq(terms[close], sample[close, 2], rcond=None)[0]
    return np.asarray(local[:, 2] - local[:, :2] @ plane[:2] - plane[2])
