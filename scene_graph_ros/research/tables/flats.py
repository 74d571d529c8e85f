"""Rooms, doorways and storeys in simulated buildings."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import Scores
from scene_graph_ros.graph.building import BELOW_FLOOR, Point
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.sim.buildings import Building, make_flat, make_house
from scene_graph_ros.sim.tours import Drift, tour

FLATS, HOUSES = range(200, 210), range(201, 202)  # the rules were developed on seeds below 10
SAME_ROOM = 0.5  # intersection over union
SAME_PLACE = 0.5  # metres between the centres of a node and an object, or of two doorways


def toured(building: Building, config: Config) -> Mapper:
    """Map a tour with true masks, on odometry that drifts by 0.5 m and is corrected every 5 m."""
    mapper = Mapper(config.changed({'detector.model': 'none'}))
    for frame in tour(building, drift=Drift(every=5.0)):
        mapper.add(frame)
    return mapper


def table(config: Config) -> Iterator[str]:
    for kind, make, seeds in ('flat', make_flat, FLATS), ('house', make_house, HOUSES):
        total = Counter[str]()
        for seed in seeds:
            building = make(seed)
            total.update(counts := score(toured(building, config).graph(), building))
            yield f'  {kind} {seed}: {summary(counts)}'
        yield f'All of {len(seeds)}: {summary(total)}'


def _pairs(fits: Scores) -> list[tuple[int, int]]:
    """The best one-to-one matches among the entries over 0."""
    return [
        (a, b) for a, b in zip(*linear_sum_assignment(fits, True), strict=True) if fits[a, b] > 0
    ]


def _near(true: Sequence[Point], found: Sequence[Point]) -> Scores:
    return (SAME_PLACE - cdist(np.reshape(true, (-1, 3)), np.reshape(found, (-1, 3)))).clip(0)


def score(graph: SceneGraph, building: Building) -> Counter[str]:
    """Count what is right. A doorway must be in the right place and link the right two rooms."""
    true = np.array([r.outline for r in building.rooms])[:, None]
    found = [r.polygon for r in graph.rooms]
    iou = shapely.area(shapely.intersection(true, found)) / shapely.area(shapely.union(true, found))
    levels = np.subtract.outer(
        [r.level for r in building.rooms], [graph.storey_of(r).elevation for r in graph.rooms]
    )
    rooms = _pairs(iou * (iou > SAME_ROOM) * (abs(levels) < BELOW_FLOOR))
    true_id: dict[int | None, int] = {graph.rooms[b].id: building.rooms[a].id for a, b in rooms}

    nodes = [node for node in graph.nodes if not node.kind.structural]
    fits = _near([item.box.center for item in building.items], [n.solid.center for n in nodes])
    fits *= np.equal.outer([item.label for item in building.items], [n.label for n in nodes])
    item_of = {nodes[b].id: building.items[a].id for a, b in _pairs(fits)}

    ways, stairs = (
        [d for d in graph.doorways if d.label == label] for label in ('doorway', 'stairs')
    )
    gaps = [(*gap.box.center[:2], gap.box.bottom) for gap in building.doorways]
    doorways = [
        (building.doorways[a], ways[b])
        for a, b in _pairs(_near(gaps, [way.center for way in ways]))
        if set(building.doorways[a].rooms) == set(map(true_id.get, ways[b].rooms))
    ]
    wells = {room.id for room in building.rooms if room.label == 'stairwell'}
    return Counter(
        {
            'rooms': len(building.rooms),
            'rooms found': len(graph.rooms),
            'rooms right': len(rooms),
            'iou in percent': round(100 * sum(iou[pair] for pair in rooms)),
            'types right': sum(building.rooms[a].label == graph.rooms[b].label for a, b in rooms),
            'objects': len(item_of),
            'objects right': sum(
                true_id.get(graph.node(i).room) == building.room_of[item]
                for i, item in item_of.items()
            ),
            'doorways': len(gaps),
            'doorways found': len(ways),
            'doorways right': len(doorways),
            'doors right': sum(
                gap.door == (0 if way.node is None else item_of.get(way.node))
                for gap, way in doorways
            ),
            'storeys': len({room.storey for room in building.rooms}),
            'storeys found': len(graph.storeys),
            'stairs found': len(stairs),
            'stairs right': any(set(map(true_id.get, one.rooms)) == wells for one in stairs),
        }
    )


def summary(counts: Counter[str]) -> str:
    def share(part: str, whole: str) -> str:
        return f'{counts[part] / max(counts[whole], 1):.3f} of {counts[whole]}'

    def f1(name: str) -> str:
        both = counts[name] + counts[f'{name} found']
        return f'{2 * counts[f"{name} right"] / max(both, 1):.3f} of {counts[name]}'

    iou = counts['iou in percent'] / max(counts['rooms right'], 1) / 100
    return (
        f'objects in the right room {share("objects right", "objects")}, '
        f'doorway F1 {f1("doorways")}, right doors {share("doors right", "doorways right")}, '
        f'room F1 {f1("rooms")}, outline IoU {iou:.2f}, '
        f'types {share("types right", "rooms right")}, '
        f'storeys {counts["storeys found"]} of {counts["storeys"]}, '
        f'stairs {counts["stairs right"]:d} right of {counts["stairs found"]} found'
    )
