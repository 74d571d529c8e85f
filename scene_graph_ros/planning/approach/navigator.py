"""Base poses for the nodes and rooms of a graph."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scene_graph_ros.config.robot import RobotConfig
from scene_graph_ros.errors import InputError, unknown
from scene_graph_ros.files import PathLike
from scene_graph_ros.geometry.occupancy import OccupancyGrid
from scene_graph_ros.graph.formats import graph_file
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.language.references import Resolver
from scene_graph_ros.limits import MAX_COORDINATE
from scene_graph_ros.mapping.saving.grid_files import grid_paths, read_grid
from scene_graph_ros.planning.approach.candidates import Candidates, facing, inside
from scene_graph_ros.planning.approach.driving import Drivable
from scene_graph_ros.planning.approach.grids import (
    SAME_STOREY,
    doors_of,
    grid_of,
    level_under,
    levels,
    with_things,
)
from scene_graph_ros.planning.approach.results import Approach, BasePose, Unreachable
from scene_graph_ros.planning.approach.routes import route
from scene_graph_ros.planning.approach.sight import BLOCKED, Screens

PURPOSES = ('reach', 'see')
EASY = 0.65  # the share of its reach at which an arm has most freedom
SIGHT = 3.5  # metres; depth cameras are poor beyond this
# A wall's box is only one of its faces, so a line that passes close by a jamb may meet the other.
WIDE, GRAZING = 0.2, 3.0  # metres of gap, and the cost of each that a line lacks
APART = 0.3  # metres between the poses that are offered
DRIVING = 0.05  # the cost of each metre, as metres off the best distance
Start = Sequence[float] | None


class _Floor(NamedTuple):
    drivable: Drivable
    screens: Screens


class Navigator:
    """Finds poses for one base in one graph. Each storey is prepared when it is first needed.

    `grid` is the measured free space of one storey. Where there is none, a grid is drawn from the
    rooms' outlines and the nodes' boxes. A `start` is (x, y), or (x, y, z) to say which storey the
    robot is on.
    """

    def __init__(
        self, graph: SceneGraph, grid: OccupancyGrid | None = None, base: RobotConfig | None = None
    ) -> None:
        self.graph, self.grid, self.base = graph, grid, base or RobotConfig()
        measured = [grid.floor] if grid else []
        others = [z for z in levels(graph) if not grid or abs(z - grid.floor) > SAME_STOREY]
        self._levels, self._floors = sorted(measured + others), dict[float, _Floor]()

    @classmethod
    def load(
        cls, path: PathLike, base: RobotConfig | None = None, grid: PathLike | None = None
    ) -> 'Navigator':
        """From a replay's folder or a graph file, and the map.yaml beside it or that in `grid`."""
        path = graph_file(Path(path).expanduser())
        graph = SceneGraph.load(path)
        return cls(graph, grid_beside(path, graph, grid), base)

    def node(self, target: int | str) -> Node:
        """The one node that an id, or words such as `the cup on the desk`, mean."""
        if not isinstance(target, str):
            return self.graph.node(target)
        resolver = Resolver(self.graph)
        node, *others = resolver.meant(resolver.read_text(target))
        if others:
            raise InputError(f'{target!r} is {resolver.listed([node, *others])}; name one')
        return node

    def approach(
        self, node: int | str | Node, start: Start = None, purpose: str = 'reach', top: int = 5
    ) -> Approach:
        """Up to `top` poses that face a node, from which it can be reached, or seen."""
        node = node if isinstance(node, Node) else self.node(node)
        name, reach = f'{node.label} {node.id}', self.base.reach
        if purpose not in PURPOSES:
            raise InputError(unknown('purpose', purpose, PURPOSES))
        if node.box is None:
            raise Unreachable(f'{name} has no box, so it is not known where it is')
        level = self._level(node.box.center[2], start, name)
        if purpose == 'reach' and node.box.bottom - level > self.base.highest:
            raise Unreachable(
                f'{name} is {node.box.bottom - level:.2f} m over the floor, and the arm reaches '
                f'up to {self.base.highest:g} m'
            )
        drivable, screens = self._floor(level)
        entry = None if start is None else drivable.entry(np.array(start[:2], float))
        most, best, stride = reach, EASY * reach, 1
        if purpose == 'see':  # from where it fills about half of the view
            most, best, stride = SIGHT, min(max(1.5 * max(node.box.size), 1), 2.5), 3
        found, ends = facing(node, drivable, most, best, stride)
        bases = drivable.grid.centers(found.rows, found.columns)
        gaps = screens.gaps(bases, ends, node.box, node.id, most)
        costs = found.costs + GRAZING * (WIDE - gaps).clip(0)
        found = found._replace(costs=costs).where(gaps > BLOCKED)
        if not len(found.rows):
            raise Unreachable(
                f'no base can {purpose} {name}: no mapped free space within {most:g} m of it '
                'has room for the base and a clear line to it'
            )
        return self._best(drivable, found, entry, top, name)

    def approach_room(self, room: int | str, start: Start = None, top: int = 5) -> Approach:
        """Poses in a room that face its middle. If several rooms match, the nearest is used."""
        results, refusals = list[Approach](), list[str]()
        for one in self.graph.find_rooms(room):
            try:
                storey = self.graph.storey_of(one)
                z = storey.elevation if storey else min(self._levels, default=0.0)
                drivable = self._floor(self._level(z, start, one.title)).drivable
                entry = None if start is None else drivable.entry(np.array(start[:2], float))
                found = inside(one.polygon, one.center, drivable)
                if not len(found.rows):
                    raise Unreachable(f'{one.title} has no mapped free space that fits the base')
                results.append(self._best(drivable, found, entry, top, one.title))
            except Unreachable as error:
                refusals.append(str(error))
        if not results:
            raise Unreachable(refusals[0])
        return min(results, key=lambda result: result.length)

    def _level(self, z: float, start: Start, name: str) -> float:
        """The floor under a target, which must also be the floor under the start."""
        if start is not None and not (
            len(start) in (2, 3) and all(abs(value) < MAX_COORDINATE for value in start)
        ):
            raise InputError(f'a start is x, y or x, y, z in metres, not {tuple(start)}')
        if not self._levels:
            raise Unreachable('the map has no free space at all, since it has no floor')
        level = level_under(self._levels, z)
        if start is not None and len(start) == 3 and level_under(self._levels, start[2]) != level:
            raise Unreachable(
                f'{name} is on another storey, at z = {level:.2f}; a base cannot climb'
            )
        return level

    def _floor(self, level: float) -> _Floor:
        if level not in self._floors:
            if self.grid and self.grid.floor == level:
                doors = doors_of(self.graph)  # whether they are open is for the grid to say
                things = (node for node in self.graph.nodes if node.id not in doors)
                grid = with_things(self.grid, things, self.base.height)
            else:
                grid = grid_of(self.graph, level, self.base.height)
            self._floors[level] = _Floor(Drivable(grid, self.base), Screens(self.graph.nodes, grid))
        return self._floors[level]

    def _best(
        self,
        drivable: Drivable,
        found: Candidates,
        entry: tuple[int, int] | None,
        top: int,
        name: str,
    ) -> Approach:
        connected, grid = drivable.connected(found.rows, found.columns, entry), drivable.grid
        if entry and not connected.any():
            raise Unreachable(
                f'no mapped way to {name} is wide enough for a base of radius '
                f'{drivable.radius:.2f} m; a door may be shut, or the way not yet seen'
            )
        found, parents = found.where(connected) if connected.any() else found, None
        found = found.allowing_for_drift()
        if entry:
            metres, parents = drivable.drive(entry, found.rows, found.columns)
            found = found._replace(costs=found.costs + DRIVING * metres).where(np.isfinite(metres))
        found = found.where(np.argsort(found.costs, kind='stable'))
        bases, poses = grid.centers(found.rows, found.columns), list[BasePose]()
        left = np.ones(len(bases), bool)
        while left.any() and len(poses) < max(top, 1):
            x, y = bases[i := left.argmax()].tolist()
            poses.append(BasePose(x, y, float(found.yaws[i]), float(grid.floor)))
            left &= np.linalg.norm(bases - bases[i], axis=1) > APART
        path = bases[:1]
        if parents is not None:
            path = drivable.path(parents, found.rows[0], found.columns[0])
        return Approach(tuple(poses), path, *route(self.graph, path, grid.floor))


def approach(
    source: SceneGraph | PathLike,
    target: int | str,
    start: Start = None,
    purpose: str = 'reach',
    base: RobotConfig | None = None,
) -> Approach:
    """Base poses for one node of a graph or a saved map. `target` is an id or a description."""
    navigator = (
        Navigator(source, base=base)
        if isinstance(source, SceneGraph)
        else Navigator.load(source, base)
    )
    return navigator.approach(target, start, purpose)


def grid_beside(
    path: Path, graph: SceneGraph, given: PathLike | None = None
) -> OccupancyGrid | None:
    """The grid that is given, or else the one that was saved with a graph file, if any was."""
    saved = grid_paths(path)[0]
    if given is None and not saved.exists():
        return None
    return read_grid(given or saved, next(iter(levels(graph)), 0.0))
