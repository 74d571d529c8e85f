"""After a loop closure: one track for each object again, and the id that it had before the drift.

A drifted view sees through an object and maps it a second time. Its id may meanwhile be lost, or
pass to a like thing elsewhere.
"""

from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scene_graph_ros.fusion.correction import MISREAD, Moved
from scene_graph_ros.geometry.arrays import Indices, groups, thin
from scene_graph_ros.geometry.box import Box, box_rows, fit_box, near_pairs
from scene_graph_ros.graph.vocabulary import kind_of
from scene_graph_ros.mapping.frontend import tracks
from scene_graph_ros.mapping.scene import Scene

SAME_PLACE = 0.35  # IoU; like things that stand side by side have far less
INSIDE = 0.7  # of its voxels, for a smaller track to be a piece of a larger
MARGIN = 0.1  # metres added to each side's length, so that thin things can overlap
STRAYS = 0.02  # of a track's voxels, at each end of each axis
REMEMBERED = 5000  # earlier states of nodes


def merge_tracks(scene: Scene, voxels: Indices) -> None:
    """Among these voxels, make one track of like tracks that are now in one place."""
    layer, points = scene.grid.layers[tracks.LAYER], scene.grid.voxels['point']
    members = [voxels[rows] for rows in groups(layer[voxels] - 1).values()]
    members.sort(key=len, reverse=True)
    ids = [int(layer[own[0]]) for own in members]
    boxes = [_padded(fit_box(points[thin(own, 500)], STRAYS)) for own in members]
    for a, b in sorted(np.transpose(near_pairs(box_rows(boxes), 0.0)).tolist()):
        large, small = scene.tracks[ids[a]], scene.tracks[ids[b]]
        if a > b or not kind_of(large.label).akin(kind_of(small.label)):
            continue
        # Legs have so few voxels that they count as strays, and are trimmed from the box.
        whole = boxes[a].spanning(points[members[a], 2].min() - MARGIN, boxes[a].top)
        inside = whole.contains(points[thin(members[b], 500)]).mean() > INSIDE
        if (inside and ids[b] not in large.rivals) or boxes[a].iou(boxes[b]) > SAME_PLACE:
            layer[members[b]] = ids[b] = ids[a]


class _State(NamedTuple):
    """An object node, as it was mapped by about this scan."""

    scan: int
    id: int
    label: str
    box: Box


class NodeHistory:
    """Where each id has lately been."""

    def __init__(self) -> None:
        self._now: dict[int, _State] = {}
        self._earlier: deque[_State] = deque(maxlen=REMEMBERED)

    def note(self, scene: Scene) -> None:
        objects = scene.tracker.objects
        self._earlier.extend(self._now.pop(i) for i in sorted(self._now.keys() - objects.keys()))
        for i, one in objects.items():
            old, box = self._now.get(i), one.node.box
            if (old and old.box is box) or box is None or one.node.kind.structural:
                continue
            if old and abs(old.box.row - box.row)[:3].max() > MISREAD / 2:
                self._earlier.append(old)
            self._now[i] = _State(one.seen, i, one.node.label, box)

    def restore_ids(self, scene: Scene, moved: Moved, ids: list[int]) -> None:
        """Give each of these objects the id that its place had before views of it drifted."""
        objects, states = scene.tracker.objects, [*self._earlier, *self._now.values()]
        states.sort(key=lambda state: state.scan)
        centers = box_rows(state.box for state in states)[:, :3] - scene.origin
        moves = moved.of_scans(np.array([state.scan for state in states], int))
        shifts = np.einsum('nij,nj->ni', moves[:, :3, :3], centers) + moves[:, :3, 3] - centers
        centers, claims = centers + shifts + scene.origin, []
        for node in (objects[i].node for i in ids):
            box = _padded(node.solid)
            here = [
                row
                for row in np.flatnonzero(box.contains(centers)).tolist()
                if node.kind.akin(kind_of(states[row].label))
                and box.iou(_padded(states[row].box.moved(shifts[row]))) > SAME_PLACE
            ]
            true = [row for row in here if np.linalg.norm(shifts[row] - shifts[here[0]]) < MISREAD]
            claims += [(true[0], -row, states[row].id, node.id) for row in true]
        renamed: dict[int, int] = {}
        for *_, wanted, node_id in sorted(claims):  # the oldest place first, and its latest id
            available = wanted not in renamed.values() and (wanted in ids or wanted not in objects)
            if available and node_id not in renamed:
                renamed[node_id] = wanted
        for robbed in sorted(objects.keys() & renamed.values() - renamed.keys()):
            renamed[robbed] = scene.fragments.next_serial
            scene.fragments.next_serial += 1
        _rename(scene, {was: now for was, now in renamed.items() if was != now})
        self._now, self._earlier = {}, deque(maxlen=REMEMBERED)


def _rename(scene: Scene, renamed: dict[int, int]) -> None:
    tracker, taken = scene.tracker, set(renamed.values())
    voxels = {was: scene.owned(was) for was in renamed}
    for was, one in [(was, tracker.objects.pop(was)) for was in renamed]:
        scene.owners[voxels[was]] = now = renamed[was]
        node = replace(one.node, id=now)
        tracker.objects[now] = replace(one, node=node, intact=node, former=None, moved=(0, 0.0))
    tracker.lost = [one for one in tracker.lost if one.node.id not in taken]


def _padded(box: Box) -> Box:
    return Box(box.center, tuple(np.add(box.size, MARGIN)), box.yaw)
