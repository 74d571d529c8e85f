"""Recently erased voxels, kept in case the views that saw through them prove to have drifted."""

from collections import deque
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scene_graph_ros.fusion.correction import MISREAD, Moved
from scene_graph_ros.geometry.arrays import Ids, Indices, Records, distinct
from scene_graph_ros.mapping.frontend import fragments, tracks

if TYPE_CHECKING:
    from scene_graph_ros.mapping.scene import Scene

REMEMBERED = 600  # scans that erased part of a thing


class _Erased(NamedTuple):
    """Columns, with a row for each voxel."""

    scans: Ids  # that erased them
    voxels: Records
    fragments: Indices
    serials: Ids  # of those fragments, whose rows may since have been given to others
    tracks: Ids


class CarvedThings:
    """Erased voxels of objects only, since a drifted view maps walls and floors again."""

    def __init__(self) -> None:
        self._log: deque[_Erased] = deque(maxlen=REMEMBERED)

    def note(self, scene: 'Scene', indices: Indices, things_only: bool = True) -> None:
        """Record voxels that are about to be erased."""
        grid, objects = scene.grid, scene.tracker.objects
        if grid.submaps.map_T_odom is None:  # no correction will come
            return
        if things_only:
            owners = scene.owners[indices]
            known = objects.keys() & distinct(owners).tolist()
            indices = indices[
                np.isin(owners, [i for i in known if not objects[i].node.kind.structural])
            ]
        if len(indices):
            rows, first = scene.fragments.at(indices), grid.layers[tracks.FIRST][indices]
            serials, scans = scene.fragments.table['serial'][rows], np.full(len(rows), scene.scan)
            self._log.append(_Erased(scans, grid.read(indices), rows, serials, first))

    def restore(self, scene: 'Scene', moved: Moved) -> None:
        """Put back the voxels erased by a view that had drifted since they were mapped."""
        taken = []
        while self._log and self._log[-1].scans[0] >= moved.first_scan:
            taken.append(self._log.pop())
        if not taken:
            return
        grid, erased = scene.grid, _Erased(*map(np.concatenate, zip(*taken, strict=True)))
        voxels, own = erased.voxels, moved.of_scans(erased.voxels['born'])
        points = np.column_stack([voxels['point'], np.ones(len(voxels))])
        apart = np.einsum('nij,nj->ni', own - moved.of_scans(erased.scans), points)
        voxels['point'] = np.einsum('nij,nj->ni', own[:, :3], points)
        voxels['normal'] = np.einsum('nij,nj->ni', own[:, :3, :3], voxels['normal'])
        voxels['misses'] = 0
        fragment_kept = scene.fragments.table['serial'][erased.fragments] == erased.serials
        first = erased.tracks * np.isin(erased.tracks, list(scene.tracks))
        layers = {
            fragments.LAYER: erased.fragments * fragment_kept,
            tracks.LAYER: first,
            tracks.FIRST: first,
            tracks.TRUST: first > 0,
        }
        wanted = np.linalg.norm(apart, axis=1) > MISREAD
        restored = grid.insert(voxels[wanted], {name: v[wanted] for name, v in layers.items()})
        if len(restored):
            scene.fragments.cut_supervoxels(restored, None)
