"""From the voxels of the changed part of the map to the graph of their regions."""

from dataclasses import dataclass

import numpy as np

from scene_graph_ros.fusion.integration import geometry_of
from scene_graph_ros.fusion.voxels import VoxelMap
from scene_graph_ros.geometry.arrays import Embeddings, Ids, Indices, Mask, Points
from scene_graph_ros.mapping.frontend import tracks as tracking
from scene_graph_ros.mapping.frontend.fragments import LAYER, Fragments
from scene_graph_ros.mapping.naming.classifier import Classifier
from scene_graph_ros.mapping.objects import regions as column
from scene_graph_ros.mapping.objects.regions import Contacts, Regions, find_contacts, summarize
from scene_graph_ros.mapping.structure import Plane, floor_heights, plane_kinds


@dataclass(frozen=True, eq=False)
class RegionGraph:
    """Voxels as regions: the part of a fragment that has one track. `region` is each voxel's."""

    indices: Indices
    points: Points
    region: Ids
    regions: Regions
    contacts: Contacts
    serials: Ids  # of each region's fragment
    embeddings: Embeddings  # weighted as LOOKED is

    @classmethod
    def of(
        cls,
        grid: VoxelMap,
        indices: Indices,
        planes: list[Plane],
        fragments: Fragments,
        classifier: Classifier,
    ) -> 'RegionGraph':
        """`indices` are sorted and not empty, and each of those voxels has a fragment."""
        voxels = grid.read(indices)
        points, normals = geometry_of(voxels)
        on_plane = plane_kinds(planes, points, normals)
        region, rows, track_ids = _regions(grid, indices, fragments, on_plane >= 0)
        sums, extents = summarize(region, voxels, normals, on_plane, grid.size)
        area = sums[:, column.AREA]
        floor = floor_heights(planes, sums[:, column.POINT : column.POINT + 3] / area[:, None])
        sums[:, column.GROUNDED] = area * np.isfinite(floor)
        sums[:, column.GROUND] = area * np.where(np.isfinite(floor), floor, 0)
        sums[:, column.LOOKED] = looked = area * fragments.table['weight'][rows]
        sums[:, column.INSTANCE :] = looked[:, None] * fragments.table['instance'][rows]
        embeddings, weights = fragments.embeddings[rows], looked.astype(np.float32)[:, None]
        scores = looks = embeddings[:, :0].copy()
        if looked.any():
            scores = weights * classifier.scores(embeddings)
            looks = weights * classifier.directions(embeddings - fragments.mean_embedding())
        embeddings *= weights
        regions = Regions(sums, extents, scores, looks, track_ids)
        contacts = find_contacts(grid, indices, region, points, regions)
        serials = fragments.table['serial'][rows]
        return cls(indices, points, region, regions, contacts, serials, embeddings)


def _regions(
    grid: VoxelMap, indices: Indices, fragments: Fragments, on_plane: Mask
) -> tuple[Ids, Indices, Ids]:
    """Each voxel's region, and each region's fragment and track.

    Where no look has been, only the planes can tell structure, so they divide a fragment too.
    """
    rows, tracks = grid.layers[LAYER][indices], grid.layers[tracking.LAYER][indices]
    pieces = 2 * rows.astype(np.int64) + (on_plane & (fragments.table['weight'][rows] == 0))
    if not tracks.any():
        present = np.bincount(pieces) > 0
        found = np.flatnonzero(present)
        return (np.cumsum(present) - 1)[pieces], found // 2, np.zeros(len(found), np.int64)
    # A voxel that no mask has covered goes with its fragment, if enough of that has one track.
    judged = grid.layers[tracking.TRUST][indices] > 0
    votes, counts = np.unique((pieces << 32 | tracks)[judged], return_counts=True)
    enough = 4 * counts > np.bincount(pieces)[votes >> 32]
    usual, votes = np.zeros(pieces.max() + 1, np.int32), votes[enough][np.argsort(counts[enough])]
    usual[votes >> 32] = votes & 0xFFFFFFFF
    codes, region = np.unique(
        pieces << 32 | np.where(judged, tracks, usual[pieces]), return_inverse=True
    )
    return region, codes >> 33, codes & 0xFFFFFFFF
