"""Data association for named masks: observations that cover the same voxels form a track."""

from dataclasses import dataclass, field, replace

import numpy as np

from scene_graph_ros.fusion.voxels import VoxelMap
from scene_graph_ros.geometry.arrays import Ids, Indices, distinct, tally
from scene_graph_ros.graph.vocabulary import kind_of
from scene_graph_ros.mapping.journal import Journal
from scene_graph_ros.perception.observations import Observation

LAYER = 'track'  # each voxel's track, or 0
TRUST = 'trust'  # how many contrary views it takes to change that
FIRST = 'first_track'  # what the first view to judge it said
MOST_TRUST = 3
SAME_NAME_OVERLAP = 0.25
ANY_NAME_OVERLAP = 0.5
UNSEEN = 0.05  # the weight of voxels that have no track yet, so that a few strays match nothing


@dataclass(frozen=True)
class Track:
    """The summed score of each label, and the tracks that were seen beside it as other things."""

    labels: dict[str, float] = field(default_factory=dict)
    views: int = 0
    exact: bool = False
    rivals: frozenset[int] = frozenset()
    area: float = 0.0  # the most that one observation covered, in square metres of voxels

    @property
    def label(self) -> str:
        return max(self.labels, key=self.labels.__getitem__, default='')


class Tracks(dict[int, Track]):
    """Tracks by id, from 1."""

    def observe(
        self, grid: VoxelMap, seen: Indices, found: list[Observation], exact: bool, journal: Journal
    ) -> None:
        """Count one keyframe. `seen` is the voxel at each pixel, or -1."""
        tracks, trust = grid.layers[LAYER], grid.layers[TRUST]
        visible = distinct(seen[seen >= 0])
        covered = [distinct(seen[one.pixels][seen[one.pixels] >= 0]) for one in found]
        ids = self._associate(tracks, visible, found, covered)
        claimed = np.zeros(len(visible), np.int32)
        for track_id, one, voxels in zip(ids, found, covered, strict=True):
            old = self[track_id]
            rivals = {
                other
                for other, beside in zip(ids, found, strict=True)
                if other != track_id and (one.apart or beside.label != one.label)
            }
            labels = old.labels | {one.label: old.labels.get(one.label, 0) + one.score}
            area = max(old.area, len(voxels) * grid.size**2)
            self[track_id] = Track(labels, old.views + 1, exact, old.rivals | rivals, area)
            claimed[np.searchsorted(visible, voxels)] = track_id
        if not exact:  # a detector often just misses a thing
            visible, claimed = visible[claimed > 0], claimed[claimed > 0]
        unjudged = trust[visible] == 0
        journal.write(grid.layers[FIRST], visible[unjudged], claimed[unjudged])
        left = trust[visible] + np.where(tracks[visible] == claimed, 1, -1)
        journal.write(tracks, visible[left <= 0], claimed[left <= 0])
        journal.write(trust, visible, left.clip(1, MOST_TRUST))

    def revert(self, grid: VoxelMap, voxels: Indices) -> None:
        """Give their first tracks back to voxels that were seen from a wrong pose."""
        first = grid.layers[FIRST][voxels]
        changed = (grid.layers[LAYER][voxels] != first) & np.isin(first, [0, *self])
        voxels = voxels[changed]
        grid.layers[LAYER][voxels], grid.layers[TRUST][voxels] = first[changed], 1
        grid.dirty[grid.voxels['block'][voxels]] = True

    def _associate(
        self, tracks: Ids, visible: Indices, found: list[Observation], covered: list[Indices]
    ) -> list[int]:
        """The track of each observation, by overlap among the voxels that have one."""
        in_view, offers = tally(tracks[visible]), []
        for i, (one, voxels) in enumerate(zip(found, covered, strict=True)):
            shared = tally(tracks[voxels])
            known = len(voxels) - shared.pop(0, 0)
            for track_id, count in shared.items():
                akin = kind_of(one.label).akin(kind_of(self[track_id].label))
                overlap = count / (in_view[track_id] + known - count + UNSEEN * len(voxels))
                if overlap > (SAME_NAME_OVERLAP if akin else ANY_NAME_OVERLAP):
                    offers.append((-overlap, i, track_id))
        ids = [0] * len(found)
        for _, i, track_id in sorted(offers):
            if not ids[i] and track_id not in ids:
                ids[i] = track_id
        for i in range(len(ids)):
            if not ids[i]:
                ids[i] = next(reversed(self), 0) + 1
                self[ids[i]] = Track()
        return ids

    def prune(self, grid: VoxelMap) -> None:
        """Forget the tracks that no voxel refers to."""
        used = set(np.flatnonzero(np.bincount(grid.layers[LAYER])).tolist())
        for track_id, track in list(self.items()):
            if track_id in used:
                self[track_id] = replace(track, rivals=track.rivals & used)
            else:
                del self[track_id]

    def may_join(self, one: int, other: int) -> bool:
        """Whether two tracks can be one object, named from different sides."""
        a, b = self[one], self[other]
        return other not in a.rivals and kind_of(a.label).akin(kind_of(b.label))
