"""Which object each pixel of a canvas shows, and the planes of the room behind them."""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import (
    Ids,
    Mask,
    Pose,
    groups,
)
from scene_graph_ros.geometry.box import Box, box_rows
from scene_graph_ros.geometry.grid import one_per_cell
from scene_graph_ros.geometry.poses import UP, levelling
from scene_graph_ros.geometry.surface import Surface
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.vocabulary import STRUCTURE, UNNAMED, kind_of, spelling
from scene_graph_ros.mapping.structure import Plane, find_structure, structure_mask
from scene_graph_ros.perception.segmentation import segment
from scene_graph_ros.rendering.disparity import NOISE, reciprocal
from scene_graph_ros.rendering.ldi.image import ROOM, layer_id
from scene_graph_ros.rendering.ldi.sheets import Canvas, Instances
from scene_graph_ros.rendering.smoothing import nearest_known
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.poses.upright import camera_up

SPACING = 0.06  # of the points in which the floor and the walls are looked for
BOX_MARGIN = 0.05
FOOT = 0.012  # the lowest part of a box is what it stands on
SMALLEST = 6  # pixels
_UNDECIDED = np.iinfo(np.int32).min


def find_instances(
    frame: Frame, canvas: Canvas, graph: SceneGraph | None, foreground: Mask | None = None
) -> Instances:
    """The ids are the graph's node ids, or else the frame's masks, or else segments.

    With a graph, an object that it lacks has a negative id. Predicted depth is too rough to tell
    the room by its planes, so it comes with its `foreground`.
    """
    inner = canvas.inner
    depth = reciprocal(canvas.disparity[inner].copy())
    small = Frame(color=canvas.color[inner], depth=depth, camera=canvas.camera.padded(-canvas.pad))
    surface, turn = Surface.of(depth, small.camera), _upright(frame)
    points, normals = surface.placed(turn)  # level, and with the camera at the origin
    nodes = _around(graph, frame, 1.5 * float(depth.max())) if graph else []
    planes = [_plane(label, box) for _, label, box in nodes if label in STRUCTURE]
    if not planes:
        size = surface.depth.shape[::-1]
        measured = np.flatnonzero(cv2.resize(frame.depth, size, interpolation=cv2.INTER_NEAREST))
        sample = measured[one_per_cell(points[measured], SPACING)]
        planes = find_structure(points[sample], normals[sample], SPACING)
    facing = [(plane.normal, plane.normal @ plane.center) for plane in planes]
    levels = [normal @ turn[:3, :3] / offset for normal, offset in facing if offset < -0.1]

    if frame.masks and not graph:
        labels = {i: spelling(n) for i, n in frame.masks.names.items() if not kind_of(n).structural}
        ids = np.where(np.isin(frame.masks.ids, list(labels)), frame.masks.ids, ROOM)[::2, ::2]
    else:
        labels = {i: label for i, label, _ in nodes}
        ids = np.where(structure_mask(planes, points, normals), ROOM, _UNDECIDED).astype(np.int32)
        for node_id, _, box in (node for node in nodes if node[1] not in STRUCTURE):
            free = np.flatnonzero(ids == _UNDECIDED)
            inside = free[box.contains(points[free], BOX_MARGIN)]
            ids[inside[points[inside, 2] > box.bottom + FOOT]] = node_id
        ids = cv2.resize(
            ids.reshape(surface.depth.shape), depth.shape[::-1], interpolation=cv2.INTER_NEAREST
        )
        rays = small.camera.unproject(np.ones_like(depth))
        for level in levels:  # far away, noise alone takes points off a plane
            ids[(ids == _UNDECIDED) & (abs(rays @ level - 1 / depth) < NOISE / 2)] = ROOM
        if foreground is not None:
            ids = np.where(foreground[::2, ::2], _UNDECIDED, ROOM).astype(np.int32)
        ids = _decided(ids, segment(small), -1 if graph else 1)
    cores = ids.astype(np.int32)
    ids = _with_rims(cores.copy())
    if (ids == ROOM).mean() < 0.01:  # something must be left when all is hidden
        ids[depth >= np.quantile(depth, 0.97)] = ROOM
    labels = {i: labels.get(i, UNNAMED) for i in np.unique(ids).tolist() if i != ROOM}
    ids, cores = (np.pad(image, canvas.pad, mode='edge') for image in (ids, cores * (ids != ROOM)))
    return Instances(ids, cores, labels, levels)


def _upright(frame: Frame) -> Pose:
    if frame.world_T_camera is None:
        up = camera_up(frame)
        return levelling(np.array([0.0, -1, 0]) if up is None else up)
    turn = frame.world_T_camera.copy()
    turn[:3, 3] = 0
    return turn


def _around(graph: SceneGraph, frame: Frame, reach: float) -> list[tuple[int, str, Box]]:
    """The room's planes and the nodes in view, within reach, smallest first.

    Their boxes are moved so that the camera is at the origin.
    """
    assert frame.world_T_camera is not None
    nodes = [
        (layer_id(n.id), n.label, n.box.moved(-frame.world_T_camera[:3, 3]))
        for n in graph.nodes
        if n.box
    ]
    # A sphere round each box is tested against the cone round the view.
    rows, camera = box_rows(box for *_, box in nodes), frame.camera
    distances = np.linalg.norm(rows[:, :3], axis=1).clip(1e-6)
    radii = np.linalg.norm(rows[:, 3:6], axis=1) / 2 + BOX_MARGIN
    aside = np.arccos((rows[:, :3] @ frame.world_T_camera[:3, 2] / distances).clip(-1, 1))
    corner = (
        max(camera.cx, camera.width - camera.cx) / camera.fx,
        max(camera.cy, camera.height - camera.cy) / camera.fy,
    )
    seen = (distances < radii) | (
        aside < np.arctan(np.hypot(*corner)) + np.arcsin((radii / distances).clip(max=1))
    )
    near = [
        node
        for node, in_view in zip(nodes, seen, strict=True)
        if (in_view or node[1] in STRUCTURE)
        and np.linalg.norm(node[2].nearest(np.zeros(3))) < reach
    ]
    return sorted(near, key=lambda node: node[2].volume)


def _plane(label: str, box: Box) -> Plane:
    axis = int(np.argmin(box.size)) if label == 'wall' else 2
    angle = box.yaw + axis * np.pi / 2
    normal = UP if axis == 2 else np.array([np.cos(angle), np.sin(angle), 0])
    normal = normal if normal @ box.center < 0 else -normal
    return Plane(label, box.center + normal * box.size[axis] / 2, normal, np.empty(0, int), box)


def _decided(ids: Ids, segments: Ids, sign: int) -> Ids:
    """Undecided pixels join what most of their segment is, or become an object of their own."""
    loose = ((ids == _UNDECIDED) & (segments == 0)).view(np.uint8)
    _, scraps = cv2.connectedComponents(loose)
    segments, flat = np.where(scraps > 0, scraps + segments.max(), segments), ids.ravel().copy()
    for number, pixels in groups(segments.ravel() - 1).items():
        values, counts = np.unique(flat[pixels], return_counts=True)
        best = values[counts.argmax()]
        if best == _UNDECIDED and len(pixels) >= SMALLEST:
            best = sign * (1 + number)
        flat[pixels[flat[pixels] == _UNDECIDED]] = best
    ids = flat.reshape(ids.shape)
    return (
        nearest_known(ids, ids != _UNDECIDED)[0]
        if (ids != _UNDECIDED).any()
        else np.zeros_like(ids)
    )


def _with_rims(ids: Ids) -> Ids:
    """The pixels round an object have some of its colour, so they must go when it does."""
    if not (ids != ROOM).any():
        return ids
    nearest, distance = nearest_known(ids, ids != ROOM)
    return np.where(distance < 2.5, nearest, ids)
