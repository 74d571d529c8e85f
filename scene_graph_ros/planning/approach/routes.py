"""A path as the rooms and doorways that it leads through."""

from itertools import groupby, pairwise

import numpy as np
import shapely

from scene_graph_ros.geometry.arrays import Points
from scene_graph_ros.graph.building import rooms_at
from scene_graph_ros.graph.model import SceneGraph

SPACING = 0.2  # metres between the points of a path that are looked up


def route(graph: SceneGraph, path: Points, floor: float) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The ids of the rooms in order, and of the doorways between them."""
    line = shapely.LineString([*path, path[-1]])
    points = shapely.get_coordinates(line.segmentize(SPACING) if line.length else line)
    found = rooms_at(graph.rooms, graph.storeys, np.insert(points, 2, floor + 0.5, axis=1))
    rooms, doorways = [room for room, _ in groupby(r for r in found if r is not None)], []
    for pair in pairwise(rooms):
        if between := [one for one in graph.doorways if set(one.rooms) == set(pair)]:
            gaps = shapely.distance(line, shapely.points([one.center[:2] for one in between]))
            doorways.append(between[gaps.argmin()].id)
    return tuple(rooms), tuple(doorways)


def described(graph: SceneGraph, rooms: tuple[int, ...], doorways: tuple[int, ...]) -> str:
    """A route in words, such as `kitchen 1, doorway 4, corridor 2`."""
    ways = {frozenset(one.rooms): one for one in graph.doorways if one.id in doorways}
    words = [graph.room(room).title for room in rooms[:1]]
    for pair in pairwise(rooms):
        words += [f'{way.label} {way.id}'] if (way := ways.get(frozenset(pair))) else []
        words.append(graph.room(pair[1]).title)
    return ', '.join(words)
