"""The building as the mapper knows it, brought in line with the part of the map that changed."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import shapely
from shapely import Polygon

from scene_graph_ros.fusion.columns import Columns
from scene_graph_ros.fusion.free_space import TILE
from scene_graph_ros.fusion.integration import geometry_of
from scene_graph_ros.geometry.arrays import FeatureRows, OccupancyCells, Points, thin
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.occupancy import UNKNOWN
from scene_graph_ros.graph.building import DOOR_HEIGHT, ROOM_HEIGHT, Storey
from scene_graph_ros.mapping.rooms.floor import CELL
from scene_graph_ros.mapping.rooms.identities import Identities
from scene_graph_ros.mapping.rooms.room_types import likeness
from scene_graph_ros.mapping.rooms.stairs import Stairs, find_stairs
from scene_graph_ros.mapping.rooms.storey_plan import Region, StoreyPlan
from scene_graph_ros.mapping.rooms.storeys import find_storeys
from scene_graph_ros.mapping.rooms.tiles import CHUNK, Span, Tiles, chunks
from scene_graph_ros.mapping.rooms.unfurnishing import unfurnished
from scene_graph_ros.mapping.scene import Scene
from scene_graph_ros.mapping.structure.nodes import COARSE

COMMIT_EVERY = 48  # scans; a division costs as much as several of them
LIVE_EVERY = 20  # scans between previews while they keep coming; out of step with scene commits
RIM = 1.0  # metres round a change that are read with it, so that its shadows are whole
SHIFTED = 0.15  # metres by which a floor may move before its storey is read again
DOORWAY_REACH = 0.6  # metres round a doorway, by which it is known again
STAIRS_REACH = 4.0  # metres round a change
STAIRS_RIM = 0.25  # metres; the sides of a flight look like jambs, so no doorway is this near
MOST_BLOCKS = 800  # of a room's voxels, that stand for its views


@dataclass(frozen=True, eq=False)
class BuildingState:
    """Never changed, so a preview costs no copy. `stairs` are by their id as a doorway."""

    plans: tuple[StoreyPlan, ...] = ()  # the lowest first
    stairs: dict[int, Stairs] = field(default_factory=dict)
    room_ids: Identities = field(default_factory=Identities)
    doorway_ids: Identities = field(default_factory=Identities)
    next_storey: int = 1

    def stairs_from(self, storey: Storey) -> dict[int, Stairs]:
        """Those that lead up from a storey."""
        return {i: s for i, s in self.stairs.items() if abs(s.foot[2] - storey.elevation) < 1}


class RoomTracker:
    """As with the `Scene`, only `commit` affects later results."""

    def __init__(
        self, scene: Scene, model: str, device: str, saved: BuildingState | None = None
    ) -> None:
        self._scene, self._embedder = scene, (model, device)
        self._committed = saved or BuildingState()
        self._revision = scene.grid.free_space.revision if saved else 0
        self._preview: tuple[object, BuildingState] = None, self._committed
        self._committed_at, self._asked_at, self._previewed_at = scene.scan, scene.scan, -LIVE_EVERY
        self.behind = False
        self._nav2, self._nav2_changes = Tiles(), list[Span]()

    def use_map(self, nav2: Tiles) -> None:
        """Take the walls of the storey nearest to z = 0 from a Nav2 map, where it knows them."""
        old, self._nav2 = self._nav2, nav2
        spans = dict.fromkeys(old.spans() + self._nav2.spans())
        changes = [span for span in spans if (old.read(span) != self._nav2.read(span)).any()]
        self._nav2_changes = list(dict.fromkeys(self._nav2_changes + changes))
        self._preview = None, self._preview[1]

    def commit(self) -> None:
        """Follow a commit of the scene, if it is time."""
        if self._scene.scan >= self._committed_at + COMMIT_EVERY:
            self._committed, self._committed_at = self._updated(), self._scene.scan
            self._revision, self._nav2_changes = self._scene.grid.free_space.revision, []
            self._preview, self._previewed_at = (None, self._committed), self._scene.scan

    def preview(self, percepts: int, hurried: bool = False) -> BuildingState:
        """The building of the moment, when the scene has taken in this many percepts.

        If `hurried`, and scans have come since the last call, it may be a little `behind`.
        """
        scan, key = self._scene.scan, (self._scene.grid.free_space.revision, percepts)
        may_wait = hurried and self._asked_at != scan and scan < self._previewed_at + LIVE_EVERY
        if self._preview[0] != key and not may_wait:
            self._preview, self._previewed_at = (key, self._updated()), scan
        self._asked_at, self.behind = scan, self._preview[0] != key
        return self._preview[1]

    @property
    def latest(self) -> BuildingState:
        """The building as of the last preview or commit."""
        return self._preview[1]

    def _updated(self) -> BuildingState:
        scene, old = self._scene, self._committed
        change = scene.grid.free_space.changed_since(self._revision, scene.origin)
        if change is None and not self._nav2_changes:
            return old
        plans = {plan.storey.id: plan for plan in old.plans}
        nodes = [one.node for one in scene.tracker.objects.values()]
        storeys = find_storeys(nodes, old.plans, old.next_storey, bool(self._nav2.tiles))
        new = replace(
            old, plans=(), next_storey=max([old.next_storey, *(s.id + 1 for s in storeys)])
        )
        for span in self._spans(change) if change else ():
            new = self._with_stairs(new, storeys, span)
        ground = min(storeys, key=lambda storey: abs(storey.elevation), default=None)
        for storey in storeys:
            before = plans.get(storey.id)
            nav2 = self._nav2 if storey is ground else Tiles()
            plan = replace(before, storey=storey) if before else StoreyPlan(storey)
            if spans := list(self._stale(storey, before, change, nav2)):
                flights = [one.polygon for one in new.stairs_from(storey).values()]
                parts = ((span, self._walls(span, storey, nav2, flights)) for span in spans)
                plan = plan.redivided(parts, shapely.union_all(flights).buffer(STAIRS_RIM))
                plan, new = self._identified(plan, before or StoreyPlan(storey), spans, new)
            new = replace(new, plans=(*new.plans, plan))
        return new

    def _stale(
        self,
        storey: Storey,
        before: StoreyPlan | None,
        change: tuple[Points, Points] | None,
        nav2: Tiles,
    ) -> Iterator[Span]:
        """The parts of a storey that have to be read again."""
        given = self._nav2_changes if nav2 is self._nav2 else []
        if before is None or abs(before.storey.elevation - storey.elevation) > SHIFTED:
            given = nav2.spans()
            change = self._scene.grid.free_space.changed_since(0, self._scene.origin)
        if (
            change
            and change[0][2] < storey.elevation + DOOR_HEIGHT
            and change[1][2] > storey.elevation
        ):
            yield from self._spans(change)
        yield from chunks(given)

    def _spans(self, change: tuple[Points, Points]) -> list[Span]:
        """The change; or if it is wide, as after a jump, the parts of it where something is."""
        if max((span := Span.around(change)).shape) <= CHUNK:
            return [span]
        grid, origin = self._scene.grid, self._scene.origin
        blocks = grid.blocks_between(change[0] - origin, change[1] - origin)
        places = (
            np.unique(grid.corners[blocks, :2] >> 4, axis=0) * 16 * grid.block_size + origin[:2]
        )
        spans = [Span.around([at, at + 16 * grid.block_size]) for at in places]
        for tile, _ in grid.free_space.between(change[0] - origin, change[1] - origin):
            spans.append(Span.around([tile * TILE + origin, (tile + 1) * TILE + origin]))
        return chunks(spans)

    def _walls(
        self, span: Span, storey: Storey, nav2: Tiles, flights: list[Polygon]
    ) -> OccupancyCells:
        scene, wider = self._scene, span.grown(RIM)
        columns = Columns.of(
            scene.grid, scene.origin, storey.elevation, scene.min_hits, wider.window
        )
        given = nav2.read(wider)
        cells = np.where(given == UNKNOWN, columns.walls().cells, given)
        near = scene.tracker.near(Box.around(_corners(wider, storey), 0.0), 0.0)
        return unfurnished(cells, columns, [one.node for one in near], flights)[wider.part(span)]

    def _identified(
        self, plan: StoreyPlan, before: StoreyPlan, spans: list[Span], building: BuildingState
    ) -> tuple[StoreyPlan, BuildingState]:
        """Look at the regions in the spans again, and give the new regions and cuts their ids."""
        kept = [one for one in plan.regions if one.id and not any(map(one.span.meets, spans))]
        seen = [self._seen(one, plan.storey) for one in plan.regions if one not in kept]
        regions = [one for _, one in sorted(seen, key=lambda pair: pair[0])]
        fresh, living = [one for one in regions if not one.id], {one.id for one in plan.regions}
        gone = {one.id: one.outline for one in before.regions if one.id not in living}
        ids, rooms = building.room_ids.matched(plan.storey.id, gone, [one.outline for one in fresh])
        named = dict(zip(fresh, ids, strict=True))
        regions = kept + [replace(one, id=named.get(one, one.id)) for one in regions]

        cuts, lost = plan.cuts.copy(), before.cuts[~np.isin(before.cuts[:, 5], plan.cuts[:, 5])]
        gone, is_fresh = dict(zip(lost[:, 5].tolist(), _discs(lost), strict=True)), cuts[:, 5] == 0
        cuts[is_fresh, 5], doorways = building.doorway_ids.matched(
            plan.storey.id, gone, _discs(cuts[is_fresh])
        )
        plan = replace(plan, regions=tuple(sorted(regions, key=lambda one: one.id)), cuts=cuts)
        return plan, replace(building, room_ids=rooms, doorway_ids=doorways)

    def _seen(self, region: Region, storey: Storey) -> tuple[int, Region]:
        """The scan by which a region had been found, and the region with how it looks now."""
        scene, fragments = self._scene, self._scene.fragments
        inside = region.outline.buffer(2 * CELL, join_style='mitre')
        blocks = scene.grid.blocks_between(
            *_corners(region.span.grown(2 * CELL), storey) - scene.origin
        )
        middles = (scene.grid.corners[blocks, :2] + 0.5) * scene.grid.block_size + scene.origin[:2]
        blocks = thin(blocks[shapely.contains_xy(inside, middles)], MOST_BLOCKS)
        voxels = scene.grid.within(blocks, scene.min_hits, COARSE)
        rows, counts = np.unique(fragments.at(voxels), return_counts=True)
        table = fragments.table[rows]
        view = (counts * table['weight']) @ fragments.embeddings[rows]
        eyes = table['eye'][rows > 0] + scene.origin
        is_on_storey = (eyes[:, 2] > storey.elevation) & (
            eyes[:, 2] < storey.elevation + ROOM_HEIGHT
        )
        entered = (
            np.isnan(eyes).all() or (shapely.contains_xy(inside, eyes[:, :2]) & is_on_storey).any()
        )
        born = np.sort(scene.grid.voxels['born'][voxels])
        views = (
            likeness(view, scene.classifier.table.embeddings, *self._embedder) if view.any() else {}
        )
        found = int(born[len(born) // 10]) if len(born) else scene.scan + 1
        return found, replace(region, views=views, entered=bool(entered))

    def _with_stairs(
        self, building: BuildingState, storeys: list[Storey], span: Span
    ) -> BuildingState:
        scene, stairs, ids = self._scene, dict[int, Stairs](), building.doorway_ids
        for lower, upper in pairwise(storeys):
            own = building.stairs_from(lower)
            stairs |= {i: s for i, s in own.items() if not _reaches(s, span)}
            low, high = _corners(span.grown(STAIRS_REACH), lower)
            high[2] = upper.elevation + 1
            blocks = scene.grid.blocks_between(low - scene.origin, high - scene.origin)
            points, normals = geometry_of(
                scene.grid.read(scene.grid.within(blocks, scene.min_hits, COARSE))
            )
            found = find_stairs(points + scene.origin, normals, lower.elevation, upper.elevation)
            found = [one for one in found if _reaches(one, span)]
            gone = {i: one.polygon for i, one in own.items() if i not in stairs}
            numbers, ids = ids.matched(-lower.id, gone, [one.polygon for one in found])
            stairs |= zip(numbers, found, strict=True)
        return replace(building, stairs=stairs, doorway_ids=ids)


def _corners(span: Span, storey: Storey) -> Points:
    """The least and the greatest corner of the space over a span, in metres."""
    heights = storey.elevation - 2 * CELL, storey.elevation + (storey.height or ROOM_HEIGHT)
    return np.column_stack([np.reshape(span.window, (2, 2)), heights])


def _discs(cuts: FeatureRows) -> list[shapely.Geometry]:
    centers = shapely.points((cuts[:, :2] + cuts[:, 2:4]) / 2 * CELL)
    return list(shapely.buffer(centers, DOORWAY_REACH, quad_segs=3))


def _reaches(stairs: Stairs, span: Span) -> bool:
    return Span.around([stairs.foot, stairs.head]).meets(span)
