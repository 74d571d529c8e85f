"""The nodes of floors, walls and ceilings. Each owns only a coarse sample of its voxels."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from scene_graph_ros.fusion.integration import geometry_of
from scene_graph_ros.geometry.arrays import Ids, Indices, Mask, Points
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.grid import one_per_cell
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import STRUCTURE
from scene_graph_ros.mapping.frontend import tracks
from scene_graph_ros.mapping.journal import Journal
from scene_graph_ros.mapping.naming.labels import Evidence
from scene_graph_ros.mapping.objects.segmentation import SCRAP
from scene_graph_ros.mapping.structure import (
    find_structure,
    loose_planes,
    plane_kinds,
    structure_box,
)
from scene_graph_ros.mapping.structure.mirrors import find_mirrors

if TYPE_CHECKING:
    from scene_graph_ros.mapping.scene import Scene

COARSE = 4  # structure is found on one voxel from each cube of this many a side
CONTEXT = 1.0  # metres round the changed part in which structure is looked for again
KNOWN_CONTEXT = 2.5  # and in which known structure lends its points
MIN_AREA = 0.2  # square metres of a node
# A glimpse of floor between furniture looks like that furniture, but a whole room rises from it.
GLIMPSE, ROOM_HEIGHT = 1.0, 1.5  # square metres; metres
FLOOR_CHANCE = 0.1  # a level plane that looks less like a floor than this is furniture


class StructureUpdate:
    """`planes` are what geometry proposes. `finish` keeps of them what no object has claimed."""

    def __init__(self, scene: 'Scene', blocks: Indices, region: Box) -> None:
        self._scene, grid, objects = scene, scene.grid, scene.tracker.objects
        self._spacing = COARSE * grid.size
        sample = grid.within(grid.blocks_around(blocks, CONTEXT), scene.min_hits, COARSE)
        self._beyond: dict[int, Indices] = {}
        for old in scene.tracker.near(region.moved(scene.origin), KNOWN_CONTEXT):
            if old.node.kind.structural:
                points, node_id = grid.voxels['point'], old.node.id
                tiles, voxels = old.far_tiles.exchange(old.voxels, points, region, KNOWN_CONTEXT)
                objects[node_id] = replace(old, voxels=voxels, far_tiles=tiles)
                owned = scene.owned(node_id)
                near = region.contains(points[owned], KNOWN_CONTEXT)
                sample, self._beyond[node_id] = np.append(owned[near], sample), owned[~near]
        sample = sample[one_per_cell(grid.voxels['point'][sample], self._spacing)]
        self._find_planes(sample[~self._masked(sample)])
        geometry = self._points, self._normals, self._eyes(self._sample), self._spacing
        self._mirrors = list(find_mirrors(grid, self.planes, *geometry))
        if self._mirrors:
            self._find_planes(self.without_reflections(self._sample))

    def _find_planes(self, sample: Indices) -> None:
        self._sample, self._owners = sample, self._scene.owners[sample]
        self._points, self._normals = geometry_of(self._scene.grid.read(sample))
        self.planes = find_structure(self._points, self._normals, self._spacing, self._may_be_floor)

    def _eyes(self, voxels: Indices) -> Points:
        rows = self._scene.fragments.at(voxels)
        return np.where(rows[:, None] > 0, self._scene.fragments.table['eye'][rows], np.nan)

    def without_reflections(self, voxels: Indices) -> Indices:
        """Those of the voxels that were not seen in a mirror."""
        for mirror in self._mirrors:
            voxels = voxels[
                ~mirror.shows(self._scene.grid.voxels['point'][voxels], self._eyes(voxels))
            ]
        return voxels

    def _masked(self, sample: Indices) -> Mask:
        """Which voxels the user's own masks give to an object."""
        exact = [track_id for track_id, track in self._scene.tracks.items() if track.exact]
        return np.isin(self._scene.grid.layers[tracks.LAYER][sample], exact)

    def _may_be_floor(self, members: Indices) -> bool:
        rise = np.quantile(self._points[:, 2], 0.95) - self._points[members[0], 2]
        if len(members) * self._spacing**2 < GLIMPSE and rise > ROOM_HEIGHT:
            return True
        fragments, classifier = self._scene.fragments, self._scene.classifier
        rows, counts = np.unique(fragments.at(self._sample[members]), return_counts=True)
        weights = counts * fragments.table['weight'][rows]
        if counts[weights > 0].sum() < len(members) / 2:
            return True
        embedding = weights @ fragments.embeddings[rows] / weights.sum()
        return classifier.floor_chance(embedding) > FLOOR_CHANCE

    def finish(self, indices: Indices, kinds: Ids, taken: set[int], journal: Journal) -> None:
        """`kinds` is what the segmentation made of the voxels at the sorted `indices`."""
        scene, sample, objects = self._scene, self._sample, self._scene.tracker.objects
        kind = self._kinds(indices, kinds)
        planes = [
            replace(plane, members=plane.members[kind[plane.members] >= 0]) for plane in self.planes
        ]
        kind[plane_kinds(self.planes, self._points, self._normals) >= 0] = -1
        planes += loose_planes(self._points, self._normals, kind, self._spacing)
        planes = [plane for plane in planes if len(plane.members) * self._spacing**2 > MIN_AREA]
        serials = scene.fragments.table['serial']
        ids = scene.tracker.match(
            [self._owners[plane.members] for plane in planes],
            set(self._beyond),
            [
                (
                    s
                    for s in np.unique(serials[scene.fragments.at(sample[p.members])])
                    if s not in taken
                )
                for p in planes
            ],
            [plane.label for plane in planes],
        )
        for node_id, rest in self._beyond.items():
            journal.write(scene.owners, scene.owned(node_id), 0)
            if len(rest) * self._spacing**2 > MIN_AREA:
                journal.write(scene.owners, rest, node_id)
            elif node_id not in ids:
                del objects[node_id]
        walls = [plane for plane in planes if plane.label == 'wall']
        yaw = max(walls, key=lambda wall: len(wall.members)).bounds.yaw if walls else None
        for node_id, plane in zip(ids, planes, strict=True):
            if node_id:
                voxels = np.append(sample[plane.members], self._beyond.get(node_id, sample[:0]))
                points = scene.grid.voxels['point'][voxels]
                box = structure_box(plane.label, points, plane.normal, yaw)
                scene.put(Node(node_id, plane.label), box, voxels, Evidence(), journal)

    def _kinds(self, indices: Indices, kinds: Ids) -> Ids:
        """Each sample's index in STRUCTURE, or -1. Outside `indices`, it is what it was."""
        by_planes = plane_kinds(self.planes, self._points, self._normals)
        kind = by_planes.copy()
        for node_id in np.unique(self._owners).tolist():
            if old := self._scene.tracker.objects.get(node_id):
                label = old.node.label
                kind[self._owners == node_id] = STRUCTURE.index(label) if label in STRUCTURE else -1
        at = np.searchsorted(indices, self._sample)
        judged = np.append(indices, -1)[at] == self._sample
        kind[judged] = kinds[at[judged]]
        return np.where(kind == SCRAP, by_planes, kind)
