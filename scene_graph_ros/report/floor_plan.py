"""Each storey from above, for the report. The page draws it in metres, with y down."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from scene_graph_ros.geometry.arrays import Colors, Lengths, Mask, Points, thin
from scene_graph_ros.graph.building import BELOW_FLOOR, DOOR_HEIGHT, Room
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.report.viewer import LabelledCloud, as_text

MARGIN = 0.6  # metres round the rooms
FINEST, MOST_PIXELS = 0.03, 1400  # of the view from above: metres to a pixel, and along a side
CUT = 1.9  # metres over the floor; the view shows what is lower


def floor_plans(
    graph: SceneGraph, cloud: LabelledCloud, spacing: float, path: Sequence[Sequence[float]]
) -> list[dict[str, Any]]:
    by_storey: dict[int | None, list[Room]] = {}
    for room in sorted(graph.rooms, key=lambda room: graph.storey_of(room).elevation):
        by_storey.setdefault(room.storey, []).append(room)
    trail = thin(np.reshape(path, (-1, 3)), 2000)
    return [_plan(graph, rooms, cloud, spacing, trail) for rooms in by_storey.values()]


def _plan(
    graph: SceneGraph, rooms: list[Room], cloud: LabelledCloud, spacing: float, trail: Points
) -> dict[str, Any]:
    storey, ids = graph.storey_of(rooms[0]), {room.id for room in rooms}
    corners = np.vstack([room.outline for room in rooms])
    low, high = corners.min(axis=0) - MARGIN, corners.max(axis=0) + MARGIN

    def placed(points: Any) -> Points:
        return (np.atleast_2d(points)[:, :2] - (low[0], high[1])) * (1, -1)

    def line(points: Any) -> str:
        return 'M' + ' '.join(f'{x:.2f},{y:.2f}' for x, y in placed(points).tolist())

    def is_here(points: Points, height: float) -> Mask:
        return (points[:, 2] > storey.elevation - BELOW_FLOOR) & (
            points[:, 2] < storey.elevation + height
        )

    things = [n for n in graph.nodes if n.box and n.room in ids and not n.kind.structural]
    here, shown = np.flatnonzero(is_here(trail, DOOR_HEIGHT + 0.3)), is_here(cloud[0], CUT)
    walks = np.split(here, np.flatnonzero(np.diff(here) > 1) + 1)
    upwards = np.flatnonzero(shown)[np.argsort(cloud[0][shown, 2])]
    return {
        'storey': storey,
        'size': (high - low).round(2).tolist(),
        'picture': _from_above(placed(cloud[0][upwards]), cloud[1][upwards], high - low, spacing),
        'rooms': [
            (room, 'Z'.join(map(line, room.rings(0))) + 'Z', placed(room.center)[0].round(2))
            for room in rooms
        ],
        'things': [(node, line(node.solid.corners()[:4]) + 'Z') for node in things],
        'doorways': [
            (doorway, line(doorway.frame() if doorway.landing else doorway.jambs))
            for doorway in graph.doorways
            if ids & set(doorway.rooms)
        ],
        'path': ''.join(line(trail[walk]) for walk in walks if len(walk)),
    }


def _from_above(xy: Points, colors: Colors, size: Lengths, spacing: float) -> str:
    """A WebP picture of the points, the last of them on top."""
    step = max(FINEST, 1.5 * spacing, size.max() / MOST_PIXELS)
    shape = np.ceil(size / step).astype(int)
    inside = ((xy >= 0) & (xy < size)).all(axis=1)
    columns, rows = (xy[inside] / size * shape).astype(int).T
    image = np.zeros((shape[1], shape[0], 4), np.uint8)
    image[rows, columns, :3], image[rows, columns, 3] = colors[inside], 255
    Image.fromarray(image).save(file := io.BytesIO(), 'WEBP', quality=80, method=0)
    return as_text(file.getvalue())
