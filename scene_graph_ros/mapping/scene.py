"""The map's state, and the update that brings its nodes in line with the part that has changed."""

from dataclasses import dataclass, field, replace

import numpy as np

from scene_graph_ros.fusion.blocks import SIDE
from scene_graph_ros.fusion.integration import estimate_voxel_normals, geometry_of
from scene_graph_ros.fusion.voxels import VoxelMap
from scene_graph_ros.geometry.arrays import (
    Array,
    Colors,
    Ids,
    Indices,
    Points,
    Records,
    distinct,
    groups,
    thin,
)
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.grid import spread
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import kind_of
from scene_graph_ros.mapping.drift.carved import CarvedThings
from scene_graph_ros.mapping.frontend import fragments, looks, tracks
from scene_graph_ros.mapping.frontend.keyframes import Keyframe, Percept
from scene_graph_ros.mapping.journal import Journal
from scene_graph_ros.mapping.naming.classifier import Classifier
from scene_graph_ros.mapping.naming.labels import Evidence
from scene_graph_ros.mapping.objects.attributes import attributes, oriented
from scene_graph_ros.mapping.objects.boxes import box_parts, object_box, walls_near
from scene_graph_ros.mapping.objects.pieces import Segment
from scene_graph_ros.mapping.objects.region_graph import RegionGraph
from scene_graph_ros.mapping.objects.segmentation import (
    Segmentation,
    SegmentParams,
    segment,
)
from scene_graph_ros.mapping.saving.keyframe_store import StoredKeyframes
from scene_graph_ros.mapping.structure import Plane
from scene_graph_ros.mapping.structure.nodes import COARSE, StructureUpdate
from scene_graph_ros.mapping.tracking import tracker
from scene_graph_ros.mapping.tracking.pictures import take_pictures
from scene_graph_ros.mapping.tracking.tile_cache import TileCache

LAYERS = (fragments.LAYER, tracker.LAYER, tracks.LAYER, tracks.TRUST, tracks.FIRST)
NODE_POINTS = 4000
SEEN_SAMPLE = 10_000  # voxels of a scan
PRUNE_EVERY = 500  # tracks
Percepts = list[tuple[Keyframe, Percept]]


@dataclass
class _Preview:
    """What it takes to undo an update."""

    tracker: tracker.ObjectTracker
    tracks: tracks.Tracks
    journal: Journal = field(default_factory=Journal)


class Scene:
    """The voxels, the evidence for names, and the nodes that follow from both.

    `preview` gives the nodes of the moment, and `discard_preview` takes that back before anything
    else is written. So only `commit` affects later results.
    """

    def __init__(
        self, voxel_size: float, classifier: Classifier, params: SegmentParams, next_id: int = 1
    ) -> None:
        self.grid = VoxelMap(voxel_size, LAYERS)
        self.origin: Points = np.zeros(3)  # voxels are float32, so they are kept relative to this
        self.fragments = fragments.Fragments(self.grid, next_id)
        self.tracks, self.tracker = tracks.Tracks(), tracker.ObjectTracker()
        self.carved = CarvedThings()
        self.keyframe_store = StoredKeyframes()
        self.stamps: list[float] = []  # of each fused scan
        self.colored = False
        self.classifier, self.params = classifier, params
        self._preview: _Preview | None = None
        self._pruned_at = 0

    @property
    def scan(self) -> int:
        """The number of the newest scan."""
        return len(self.stamps) - 1

    @property
    def min_hits(self) -> int:
        """How many scans must see a voxel for it to count: two, once the map has a few scans."""
        return 2 if self.scan > 3 else 1

    @property
    def owners(self) -> Ids:
        return self.grid.layers[tracker.LAYER]

    def carve(self, indices: Indices) -> None:
        """Erase voxels that were seen through."""
        self.tracker.note_carved(self.owners[indices])
        self.carved.note(self, indices)
        self.grid.erase(indices)

    def note_seen(self, indices: Indices) -> None:
        """Renew `last_seen` for the nodes of these voxels, among which -1 stands for none."""
        sample = thin(indices[indices >= 0], SEEN_SAMPLE)
        self.tracker.note_seen(self.owners[sample], self.stamps[-1])

    def shape(self, indices: Indices, eye: Points | None) -> None:
        """Give normals and fragments to the voxels that a cloud has added to."""
        if len(indices):
            touched = distinct(self.grid.voxels['block'][indices])
            estimate_voxel_normals(self.grid, self.grid.within(touched, 1))
            self.fragments.cut_supervoxels(distinct(indices), eye)

    def refill(self, voxels: Records, layers: dict[str, Array]) -> None:
        """Replace every voxel. Each node keeps those that name it as their owner."""
        self.grid.refill(voxels, layers)
        owned = groups(self.owners - 1)
        self.tracker.objects = {
            i: replace(old, voxels=owned[i - 1].astype(np.int32), far_tiles=TileCache())
            for i, old in self.tracker.objects.items()
            if i - 1 in owned
        }

    def preview(self, percepts: Percepts) -> None:
        self.discard_preview()
        self._preview = _Preview(self.tracker.copy(), tracks.Tracks(self.tracks))
        self._update(percepts, self._preview.journal)

    def discard_preview(self) -> None:
        if self._preview:
            self._preview.journal.undo()
            self.tracker, self.tracks = self._preview.tracker, self._preview.tracks
            self._preview = None

    def commit(self, percepts: Percepts) -> None:
        self.discard_preview()
        remains = self._update(percepts, Journal())
        self.grid.dirty[:] = False
        self.carved.note(self, remains, things_only=False)
        self.grid.erase(remains)  # whatever is really there comes back
        if len(self.tracks) > 2 * self._pruned_at + PRUNE_EVERY:
            self.tracks.prune(self.grid)
            self._pruned_at = len(self.tracks)

    def regroup(self) -> None:
        """Find every node again, as if the whole map had changed."""
        self.discard_preview()
        self.grid.dirty[:] = True
        self.commit([])

    def cloud(self) -> tuple[Points, Colors, Ids]:
        """Points, colours and node ids. A point of no node takes the id of one close beside it."""
        alive = self.grid.alive()
        alive = alive[self.grid.voxels['hits'][alive] >= self.min_hits]
        voxels, ids = self.grid.read(alive), self.owners[alive]
        structure = [i for i, one in self.tracker.objects.items() if one.node.kind.structural]
        # Structure owns only a sample of its voxels, so it reaches further.
        rest = np.flatnonzero(np.isin(ids, [0, *structure]))
        labels = np.where(ids[rest] > 0, ids[rest], -1)
        ids[rest] = spread(voxels['point'][rest], labels, COARSE * self.grid.size / 2, 2).clip(0)
        ids = spread(voxels['point'], ids - 1, self.grid.size, 1) + 1
        return voxels['point'] + self.origin, voxels['color'].copy(), ids.astype(np.int32)

    def nodes_at(self, points: Points) -> Ids:
        """The node at each of the (N, 3) points, which are in the world's frame; or 0."""
        own, _, ids = self.cloud()
        labels = np.append(ids - 1, np.full(len(points), -1))
        together = np.vstack([own, points]) - self.origin
        return spread(together, labels, self.grid.size, 2)[len(own) :] + 1

    def owned(self, node_id: int) -> Indices:
        voxels = self.tracker.objects[node_id].voxels
        return np.asarray(voxels[self.owners[voxels] == node_id])

    def regions(self) -> RegionGraph:
        """Those of the whole map, as clustering would get them. The map must not be empty."""
        blocks = distinct(self.grid.voxels['block'][self.grid.alive()])
        voxels, planes = self.grid.within(blocks, self.min_hits), self._structure(blocks).planes
        voxels = distinct(voxels[self.fragments.at(voxels) > 0])
        return RegionGraph.of(self.grid, voxels, planes, self.fragments, self.classifier)

    def _structure(self, blocks: Indices) -> StructureUpdate:
        corners = np.vstack([self.grid.corners[blocks], self.grid.corners[blocks] + 1])
        return StructureUpdate(self, blocks, Box.around(corners * SIDE * self.grid.size, 0.0))

    def _update(self, percepts: Percepts, journal: Journal) -> Indices:
        """Returns the voxels that remain of objects that have gone."""
        grid = self.grid
        self.tracker.begin_update(self.scan)
        seen = [grid.surviving(keyframe.seen, keyframe.scan) for keyframe, _ in percepts]
        for (keyframe, percept), voxels in zip(percepts, seen, strict=True):
            self._absorb(keyframe, percept, voxels, journal)
        if len(blocks := grid.changed_blocks()) == 0:
            return np.empty(0, np.int64)
        structure = self._structure(blocks)
        indices = grid.within(blocks, self.min_hits)
        stale = self.tracker.objects_among(distinct(self.owners[indices]).tolist())
        owned = {node_id: self.owned(node_id) for node_id in stale}
        gone = [owned.pop(node_id) for node_id in self.tracker.take_gone(stale)]
        remains = distinct(np.concatenate([indices[:0], *gone]))
        journal.write(self.owners, remains, 0)
        indices = distinct(np.concatenate([indices, *owned.values()]))
        indices = structure.without_reflections(indices[self.fragments.at(indices) > 0])
        indices = np.setdiff1d(indices, remains, assume_unique=True)
        found = Segmentation([], indices)
        if len(indices):
            graph = RegionGraph.of(grid, indices, structure.planes, self.fragments, self.classifier)
            found = segment(graph, self.tracks, self.classifier, self.params)

        ids = self.tracker.match(
            [self.owners[one.voxels] for one in found.objects],
            set(owned),
            [one.serials for one in found.objects],
        )
        journal.write(self.owners, np.concatenate([indices[:0], *owned.values()]), 0)
        structure.finish(indices, found.structure, set(ids), journal)
        self._put_objects(ids, found.objects, structure.planes, journal)
        for node_id in sorted(owned.keys() - ids):
            self.tracker.drop(node_id, self._has_gone(node_id, owned[node_id]))
        for (keyframe, _), voxels in zip(percepts, seen, strict=True):
            take_pictures(
                self.tracker.objects, np.where(voxels < 0, 0, self.owners[voxels]), keyframe
            )
        for was, now in self.tracker.reidentify():
            voxels = self.tracker.objects[now].voxels
            journal.write(self.owners, voxels[self.owners[voxels] == was], now)
        return remains

    def _absorb(
        self, keyframe: Keyframe, percept: Percept, seen: Indices, journal: Journal
    ) -> None:
        surface = keyframe.surface
        if percept.embeddings is not None:
            rows = self.fragments.at(seen).reshape(surface.depth.shape)
            looks.absorb(
                self.fragments, rows, keyframe, percept.window, percept.embeddings, journal
            )
        if percept.observations is not None:
            self.tracks.observe(self.grid, seen, percept.observations, percept.exact, journal)
        shown = seen.reshape(surface.depth.shape)[percept.window.slices(surface.depth.shape)]
        blocks = self.grid.voxels['block'][shown[shown >= 0][::3]]
        journal.write(self.grid.dirty, distinct(blocks), True)

    def _has_gone(self, node_id: int, rest: Indices) -> bool:
        """Whether an object that is no longer a segment was taken away, rather than merged."""
        old = self.tracker.objects[node_id]
        if old.evidence.given:  # a book is too thin to be seen through, but masks stop showing it
            rest = rest[self.grid.layers[tracks.LAYER][rest] > 0]
        return len(rest) < (1 - tracker.GONE) * old.peak

    def _put_objects(
        self, ids: list[int], segments: list[Segment], planes: list[Plane], journal: Journal
    ) -> None:
        faces = [plane.bounds.facing(plane.normal) for plane in planes if plane.label == 'wall']
        near = walls_near([one.box for one in segments], faces)
        for node_id, one, walls in zip(ids, segments, near, strict=True):
            if node_id == 0:
                continue
            points, normals = geometry_of(self.grid.read(thin(one.voxels, NODE_POINTS)))
            (name, confidence), params = one.label, self.params.box
            kind = kind_of(name)
            box = object_box(one.box, kind, points, normals, one.ground, walls, params)
            box = oriented(box, kind, points, normals, walls)
            parts = tuple(part.moved(self.origin) for part in box_parts(box, points, params))
            node = Node(node_id, name, None, confidence, embedding=one.embedding, parts=parts)
            self.put(node, box, one.voxels, one.evidence, journal)

    def put(
        self, node: Node, box: Box, indices: Indices, evidence: Evidence, journal: Journal
    ) -> None:
        """Store a node, with the points, colours and stamps of its voxels."""
        journal.write(self.owners, indices, node.id)
        voxels = self.grid.read(thin(indices, NODE_POINTS))
        points, box = voxels['point'] + self.origin, box.moved(self.origin)
        colors, painted = None, voxels['painted']
        if painted.any():
            colors = voxels['color'].copy()
            if not painted.all():  # parts that only depth has seen take the colour of the rest
                colors[~painted] = np.resize(colors[painted], ((~painted).sum(), 3))
        node = replace(
            node,
            box=box,
            attributes=attributes(box, node.kind, points, colors),
            first_seen=self.stamps[voxels['born'].min()],
            last_seen=self.stamps[voxels['seen'].max()],
            points=points,
            colors=colors,
        )
        born, seen = (int(np.sort(voxels[name])[len(voxels) // 2]) for name in ('born', 'seen'))
        self.tracker.put(node, indices.astype(np.int32), born, seen, evidence)
