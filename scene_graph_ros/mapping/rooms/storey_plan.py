"""One storey's division, kept up to date at a cost that follows the change and not the building.

Cuts are found from the walls near them, so only those near a change are looked for again. Rooms
are what the cuts leave of the floor, so only those that reach the change are traced again.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import shapely
from scipy import ndimage

from scene_graph_ros.geometry.arrays import FeatureRows, OccupancyCells
from scene_graph_ros.geometry.occupancy import FREE, OCCUPIED
from scene_graph_ros.graph.building import Storey
from scene_graph_ros.mapping.rooms.cuts import Cut
from scene_graph_ros.mapping.rooms.division import outline_of, rooms_between
from scene_graph_ros.mapping.rooms.floor import CELL, bare_floor, beside
from scene_graph_ros.mapping.rooms.outlines import regular
from scene_graph_ros.mapping.rooms.regions import choose_cuts, distinct_cuts
from scene_graph_ros.mapping.rooms.tiles import Span, Tiles

LEAST_CHANGE = 0.15  # square metres; less is left to add up
INFLUENCE = 2.0  # metres from a change within which a cut may come or go
CONTEXT = 3.0  # metres round those cuts that they are judged by
SEAM = 0.5  # metres in which an old cut and a new one may be the same
NARROWEST = 0.7  # metres; no room is narrower everywhere, but a sliver behind glass is
_MARGIN = 4  # cells, so that what is beside the floor is in the image


@dataclass(frozen=True, eq=False)
class Region:
    """A connected part of a floor between cuts: a room, unless it proves a reflection."""

    id: int  # 0 until it has one
    span: Span  # of its cells
    cells: int
    outline: shapely.Polygon
    views: Mapping[str, float] = field(default_factory=dict)  # how like each type it looks
    entered: bool = False


@dataclass(frozen=True, eq=False)
class StoreyPlan:
    storey: Storey
    walls: Tiles = field(default_factory=Tiles)
    floor: Tiles = field(default_factory=Tiles)  # 1 for the bare floor
    # A row for each cut: its ends as cells, whether it is in a wall, and its id or 0.
    cuts: FeatureRows = field(default_factory=lambda: np.zeros((0, 6), np.int64))
    regions: tuple[Region, ...] = ()

    @property
    def entered(self) -> bool:
        return any(region.entered for region in self.regions)

    def redivided(
        self, parts: Iterable[tuple[Span, OccupancyCells]], uncut: shapely.Geometry
    ) -> 'StoreyPlan':
        """With these cells in these spans. The regions and cuts that are found anew have no ids.

        No cut has its middle in `uncut`, which is in metres.
        """
        plan, cores = self, []
        for span, cells in parts:
            differs = (cells == FREE) != (plan.walls.read(span) == FREE)
            if differs.sum() * CELL**2 > LEAST_CHANGE:
                cores.append(span.of_part(*ndimage.find_objects(differs.view(np.uint8))[0]))
                plan = replace(plan, walls=plan.walls.written(span, cells))
        for core in cores:
            plan = plan._recut(core.grown(INFLUENCE), uncut)
        for core in cores:
            plan = plan._retraced(core.grown(INFLUENCE + SEAM))
        return plan

    def _recut(self, core: Span, uncut: shapely.Geometry) -> 'StoreyPlan':
        context = core.grown(CONTEXT)
        cells, free = self.walls.read(context), np.zeros(context.shape, bool)
        inner = np.s_[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
        free[inner] = cells[inner] == FREE
        floor = bare_floor(free)
        found = choose_cuts(floor, beside(cells == OCCUPIED)) if floor.any() else []
        fresh = [replace(cut, ends=cut.ends + context.corner) for cut in found]
        fresh = [cut for cut in fresh if core.grown(SEAM).holds(cut.center[None])[0]]
        fresh = [cut for cut in fresh if not shapely.contains_xy(uncut, *cut.center * CELL)]
        centers = (self.cuts[:, :2] + self.cuts[:, 2:4]) / 2
        is_near = core.grown(2 * SEAM).holds(centers)
        fresh = distinct_cuts(fresh + cuts_of(self.cuts[is_near & ~core.holds(centers)]))
        rows = np.array([[*cut.ends.ravel(), cut.in_wall, 0] for cut in fresh], np.int64)
        return replace(
            self,
            floor=self.floor.written(core, floor[context.part(core)].view(np.int8)),
            cuts=np.vstack([self.cuts[~is_near], rows.reshape(-1, 6)]),
        )

    def _retraced(self, core: Span) -> 'StoreyPlan':
        window = core.joined(*(one.span for one in self.regions if one.span.meets(core))).grown(1)
        near = window.grown(INFLUENCE).holds(self.cuts[:, :2])
        cuts = [replace(cut, ends=cut.ends - window.corner) for cut in cuts_of(self.cuts[near])]
        labels = rooms_between(self.floor.read(window) > 0, cuts)
        regions = [one for one in self.regions if not one.span.meets(core)]
        old, sizes = {one.span: one for one in self.regions}, np.bincount(labels.ravel())
        for label, part in enumerate(ndimage.find_objects(labels), start=1):
            if not (span := window.of_part(*part)).meets(core):
                continue
            if span in old and abs(old[span].cells - sizes[label]) * CELL**2 < LEAST_CHANGE:
                regions.append(old[span])  # so an outline does not tremble
            elif (
                not (edge := outline_of(labels, label, part)).buffer(-NARROWEST / CELL / 2).is_empty
            ):
                edge = shapely.transform(edge, lambda cells: (cells + window.corner + 0.5) * CELL)
                regions.append(Region(0, span, int(sizes[label]), regular(edge)))
        return replace(self, regions=tuple(regions))


def cuts_of(rows: FeatureRows) -> list[Cut]:
    return [Cut(row[:4].reshape(2, 2), bool(row[4])) for row in rows]
