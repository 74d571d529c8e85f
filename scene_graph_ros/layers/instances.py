"""Which object each pixel of a canvas shows, or whether it shows the room."""

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import Array, groups
from scene_graph_ros.geometry.grid import one_per_cell
from scene_graph_ros.geometry.poses import levelling
from scene_graph_ros.geometry.surface import Surface
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.vocabulary import UNNAMED, kind_of, spelling
from scene_graph_ros.layers.disparity import reciprocal
from scene_graph_ros.layers.ldi import ROOM
from scene_graph_ros.layers.sheets import Canvas
from scene_graph_ros.mapping.segmentation import segment
from scene_graph_ros.mapping.structure import find_structure, structure_mask
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.upright import find_up, scan_normals

SPACING = 0.06  # of the points in which the floor and the walls are looked for
BOX_MARGIN = 0.05
_UNDECIDED = np.iinfo(np.int32).min


def find_instances(
    frame: Frame, canvas: Canvas, graph: SceneGraph | None
) -> tuple[Array, dict[int, str]]:
    """The ids on the canvas, and their labels.

    They are the graph's node ids, or else the frame's masks, or else segments. With a graph, an
    object that it lacks has a negative id.
    """
    inner = np.s_[canvas.pad : -canvas.pad, canvas.pad : -canvas.pad]
    depth = reciprocal(canvas.disparity[inner].copy())
    if frame.masks and not graph:
        labels = {i: spelling(n) for i, n in frame.masks.names.items() if not kind_of(n).structural}
        ids = np.where(np.isin(frame.masks.ids, list(labels)), frame.masks.ids, ROOM)[::2, ::2]
    else:
        small = Frame(
            color=canvas.color[inner], depth=depth, camera=canvas.camera.padded(-canvas.pad)
        )
        ids, labels = (
            _segments(small, frame, graph),
            {n.id: n.label for n in graph.nodes} if graph else {},
        )
    ids = _with_rims(ids.astype(np.int32))
    if (ids == ROOM).mean() < 0.01:  # something must be left when all is hidden
        ids[depth >= np.quantile(depth, 0.97)] = ROOM
    labels = {i: labels.get(i, UNNAMED) for i in np.unique(ids).tolist() if i != ROOM}
    return np.pad(ids, canvas.pad, mode='edge'), labels


def _segments(small: Frame, frame: Frame, graph: SceneGraph | None) -> Array:
    world_T_camera = frame.world_T_camera
    if world_T_camera is None:
        up = find_up(scan_normals(frame), [np.eye(4)], claimed=False)
        world_T_camera = levelling(np.array([0.0, -1, 0]) if up is None else up)
    turn = np.eye(4)
    turn[:3, :3] = world_T_camera[:3, :3]
    surface, size = Surface.of(small.depth, small.camera), small.depth.shape[::-1]
    points, normals = surface.placed(turn)
    measured = (
        cv2.resize(frame.depth, surface.depth.shape[::-1], interpolation=cv2.INTER_NEAREST).ravel()
        > 0
    )
    sample = np.flatnonzero(measured)[one_per_cell(points[measured], SPACING)]
    shell = structure_mask(
        find_structure(points[sample], normals[sample], SPACING), points, normals
    )

    ids: Array = np.where(shell, ROOM, _UNDECIDED).astype(np.int32)
    boxes = (
        [
            (n.id, n.box.moved(-world_T_camera[:3, 3]))
            for n in graph.nodes
            if n.box and not n.kind.structural
        ]
        if graph
        else []
    )
    for node_id, box in sorted(boxes, key=lambda item: item[1].volume):
        if np.linalg.norm(box.center) < np.linalg.norm(box.size) / 2 + 1.5 * small.depth.max():
            free = np.flatnonzero(ids == _UNDECIDED)
            above = box.spanning(box.bottom + BOX_MARGIN + 0.015, box.top)  # not what it stands on
            ids[free[above.contains(points[free], BOX_MARGIN)]] = node_id
    ids = cv2.resize(
        ids.reshape(surface.depth.shape), size, interpolation=cv2.INTER_NEAREST
    ).ravel()

    for number, pixels in groups(segment(small).ravel() - 1).items():
        values, counts = np.unique(ids[pixels], return_counts=True)
        best = values[counts.argmax()]
        rest = pixels[ids[pixels] == _UNDECIDED]
        if best == _UNDECIDED:
            ids[rest] = -1 - number if graph else 1 + number
        else:
            ids[rest] = best
    ids = ids.reshape(small.depth.shape)
    return (
        _nearest(ids, ids != _UNDECIDED)[0]
        if (ids != _UNDECIDED).any()
        else np.full_like(ids, ROOM)
    )


def _nearest(ids: Array, known: Array) -> tuple[Array, Array]:
    """The id of the nearest known pixel, and how far that is."""
    distance, numbers = cv2.distanceTransformWithLabels(
        (~known).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return ids[known].take(np.asarray(numbers, np.int32) - 1), distance


def _with_rims(ids: Array) -> Array:
    """The pixels round an object have some of its colour, so they must go when it does."""
    if not (ids != ROOM).any():
        return ids
    nearest, distance = _nearest(ids, ids != ROOM)
    return np.where(distance < 2.5, nearest, ids)
