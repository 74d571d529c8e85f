"""Approach poses in simulated flats, against their true geometry."""

import time
from collections import Counter
from collections.abc import Iterator

import numpy as np
import shapely

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import Points
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.planning.approach import Navigator, Unreachable
from scene_graph_ros.research.tables.flats import FLATS, toured
from scene_graph_ros.sim.buildings import Building, make_flat
from scene_graph_ros.sim.furnishing import footprint
from scene_graph_ros.sim.rooms import Item
from scene_graph_ros.sim.tours import true_poses

SPACING = 0.05  # metres between the true poses that are tried


class Truth:
    """Where a round base can really stand in a flat, having driven from `start`."""

    def __init__(self, flat: Building, navigator: Navigator) -> None:
        self.start, self._base = true_poses(flat)[0][:2, 3], navigator.base
        self.solid = shapely.union_all(flat.obstacles(0, self._base.height, exact=True).geoms)
        walls = [n.solid for n in flat.shell() if n.label == 'wall' and n.solid.bottom < 1]
        self._walls = shapely.union_all([footprint(box) for box in walls])
        shapely.prepare(self._walls)
        free = shapely.get_parts(flat.floor(0).difference(self.solid.buffer(self._base.radius)))
        free = free[shapely.distance(free, shapely.Point(self.start)).argmin()]
        x0, y0, x1, y1 = free.bounds
        spots = np.mgrid[x0:x1:SPACING, y0:y1:SPACING].reshape(2, -1).T
        self.spots = spots[shapely.contains_xy(free, spots)]

    def reaches(self, bases: Points, item: Item) -> bool:
        """Whether from any of (N, 2) places it is within reach, and not behind a wall."""
        shape, points = footprint(item.box), shapely.points(bases)
        lines = shapely.shortest_line(
            points[shapely.dwithin(points, shape, self._base.reach)], shape
        )
        low = item.box.bottom <= self._base.highest
        return low and not shapely.intersects(self._walls, lines).all()


def node_of(item: Item, graph: SceneGraph) -> Node | None:
    """The node of its class that has most points in its box."""
    counts = [
        (int(item.box.contains(node.points, 0.03).sum()), node.id)
        for node in graph.nodes
        if node.points is not None and node.is_a(item.label)
    ]
    count, best = max(counts, default=(0, 0))
    return graph.node(best) if count else None


def score(flat: Building, navigator: Navigator, seconds: list[float]) -> Counter[str]:
    """Ask for each true object. The CPU time of each request is added to `seconds`."""
    truth, counts, radius = Truth(flat, navigator), Counter[str](), navigator.base.radius
    for item in flat.items:
        counts['reachable'] += (reachable := truth.reaches(truth.spots, item))
        if (node := node_of(item, navigator.graph)) is None:
            counts['not mapped'] += reachable
            continue
        began = time.process_time()
        try:
            found = navigator.approach(node.id, tuple(truth.start))
        except Unreachable:
            continue
        finally:
            seconds.append(time.process_time() - began)
        bases = np.array([pose[:2] for pose in found.poses])
        counts['approached'] += reachable and truth.reaches(bases[:1], item)
        counts['poses'] += len(bases)
        counts['colliding'] += int(
            shapely.dwithin(truth.solid, shapely.points(bases), radius).sum()
        )
        way = shapely.LineString([*found.path, found.path[-1]])
        counts['paths'] += 1
        counts['grazing'] += way.distance(truth.solid) < radius - SPACING
    return counts


def approaches(config: Config) -> Iterator[str]:
    """The table of approach poses. A flat's first request also pays for preparing its storey."""
    total, seconds = Counter[str](), list[float]()
    for seed in FLATS:
        mapper = toured(flat := make_flat(seed), config)
        grid = mapper.occupancy(height=config.robot.height)
        total += (counts := score(flat, Navigator(mapper.graph(), grid, config.robot), seconds))
        yield f'Flat {seed}: {_summary(counts)}'
    yield f'All: {_summary(total)}'
    median, slow = np.quantile(seconds, (0.5, 0.95)) * 1000
    yield f'A request takes {median:.1f} ms of CPU time at the median, and 95% under {slow:.1f} ms'


def _summary(counts: Counter[str]) -> str:
    return (
        f'{counts["approached"]} of {counts["reachable"]} reachable objects get a pose that '
        f'reaches them ({counts["not mapped"]} are not in the map); {counts["colliding"]} of '
        f'{counts["poses"]} poses collide; {counts["grazing"]} of {counts["paths"]} paths cut '
        f'more than {SPACING} m into an obstacle'
    )
