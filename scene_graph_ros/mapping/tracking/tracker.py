"""Stable ids for the things in the map, also across being moved."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from scene_graph_ros.geometry.arrays import Ids, Indices, distinct, tally
from scene_graph_ros.geometry.box import Box, box_rows, half_extents
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.mapping.naming.labels import Evidence
from scene_graph_ros.mapping.tracking.tile_cache import TileCache

LAYER = 'owner'  # each voxel's node, or 0
GONE = 0.45  # the share of an object that must have been seen through
INTACT = 0.85
# Noise is carved all the time, so both counts fade: by these factors in so many scans.
CARVED_FADE, PEAK_FADE, FADE_SCANS = 0.8, 0.97, 16
SIZE_RATIO = 1.6
COLOR_DISTANCE = 60.0
ALIKE = 0.93  # the cosine of embeddings at which two labels may be two names for one thing
REMEMBERED = 200  # lost objects


@dataclass(frozen=True, eq=False)
class TrackedObject:
    """A node, the voxels behind it, and what is needed to know it again."""

    node: Node
    voxels: Indices
    born: int = 0  # the scans in which it became a node, and after which half of it was not seen
    seen: int = 0
    evidence: Evidence = field(default_factory=Evidence)
    intact: Node | None = None  # as it was before it began to be seen through
    peak: int = 0  # the most voxels that it has lately had
    former: 'TrackedObject | None' = None  # the lost object that it is taken to be
    far_tiles: TileCache = field(default_factory=TileCache)  # the rest of a large floor or wall
    picture: bytes = b''
    picture_score: float = 0.0
    moved: tuple[int, float] = (0, 0.0)  # the first scan that missed it, and how far it had gone

    @property
    def box(self) -> Box:
        return self.node.solid


@dataclass
class ObjectTracker:
    """The nodes of the map by id, and the ones that were seen to be gone."""

    objects: dict[int, TrackedObject] = field(default_factory=dict)
    lost: list[TrackedObject] = field(default_factory=list)
    _carved: dict[int, float] = field(default_factory=dict)
    _fresh: set[int] = field(default_factory=set)
    _scan: int = -1  # at the last update
    _fading: float = 1.0  # the share of FADE_SCANS between the last two updates

    def copy(self) -> 'ObjectTracker':
        counts = dict(self._carved), {*self._fresh}, self._scan
        return ObjectTracker(dict(self.objects), [*self.lost], *counts)

    def begin_update(self, scan: int) -> None:
        self._scan, self._fading = scan, min((scan - self._scan) / FADE_SCANS, 1.0)

    def note_seen(self, owners: Ids, stamp: float) -> None:
        """Renew `last_seen` for the owners of the voxels that a scan saw."""
        for one in map(self.objects.get, distinct(owners).tolist()):
            if one:
                self.objects[one.node.id] = replace(one, node=replace(one.node, last_seen=stamp))

    def note_carved(self, owners: Ids) -> None:
        for owner, count in tally(owners[owners > 0]).items():
            self._carved[owner] = self._carved.get(owner, 0) + count

    def forget_carved(self) -> None:
        """What was lately seen through was seen from a wrong pose, so nothing has gone."""
        self._carved = dict.fromkeys(self._carved, 0)  # one may have no voxel left to be found by

    def objects_among(self, ids: list[int]) -> list[int]:
        """Those that are objects, with any others that have been losing voxels."""
        found = [self.objects.get(i) for i in sorted({*ids, *self._carved})]
        return [one.node.id for one in found if one and not one.node.kind.structural]

    def near(self, region: Box, reach: float) -> list[TrackedObject]:
        """The nodes that may come within `reach` of an unturned box."""
        tracked = list(self.objects.values())
        rows = box_rows(one.box for one in tracked)
        half = half_extents(rows)
        near = abs(rows[:, :3] - region.center) < half + np.divide(region.size, 2) + reach
        return [tracked[i] for i in np.flatnonzero(near.all(axis=1))]

    @property
    def any_gone(self) -> bool:
        """Whether `take_gone` would remove an object."""
        return any(self._carved_share(i) > GONE for i in self.objects_among([]))

    def _carved_share(self, node_id: int) -> float:
        return self._carved.get(node_id, 0) / max(len(self.objects[node_id].voxels), 1)

    def take_gone(self, ids: list[int]) -> list[int]:
        """Remove those of these objects that have mostly been seen through."""
        gone, carved = [], {}
        for node_id in ids:
            share = self._carved_share(node_id)
            if share > GONE:
                self.drop(node_id, gone=True)
                gone.append(node_id)
            elif share > GONE / 10 * self._fading:
                carved[node_id] = self._carved[node_id] * CARVED_FADE**self._fading
        self._carved = carved
        return gone

    def drop(self, node_id: int, gone: bool) -> None:
        """Remove a node. If the object itself has `gone`, it may be found again elsewhere."""
        old = self.objects.pop(node_id)
        if gone:
            node = replace(old.intact or old.node, id=node_id)
            self.lost = [*self.lost, TrackedObject(node, old.voxels[:0], old.born, old.seen)]
            self.lost = self.lost[-REMEMBERED:]
            self._fresh.add(node_id)

    def match(
        self,
        owners: list[Ids],
        ids: set[int],
        serials: Sequence[Iterable[int]],
        labels: list[str] | None = None,
    ) -> list[int]:
        """For each segment, from its voxels' owners, which of `ids` it carries on.

        Any other takes the first of its fragments' `serials` that no node has, or else 0. So an id
        depends on the scans alone, and not on how often a graph was made of them.
        """
        offers = []
        for i, voxels in enumerate(owners):
            counts = {
                old: count
                for old, count in tally(voxels).items()
                if old in ids and (labels is None or labels[i] == self.objects[old].node.label)
            }
            # Where pieces that are of a size become one, the oldest keeps its id.
            most = max(counts.values(), default=0)
            offers += [
                (-most if 4 * n > most and 2 * n > len(self.objects[old].voxels) else -n, old, i)
                for old, n in counts.items()
            ]
        matched, taken = [0] * len(owners), set[int]()
        for _, old, i in sorted(offers):
            if old not in taken and not matched[i]:
                matched[i] = old
                taken.add(old)
        taken.update(self.objects, (one.node.id for one in self.lost))
        for i, own in enumerate(serials):
            matched[i] = matched[i] or next((int(s) for s in own if s and s not in taken), 0)
            taken.add(matched[i])
        return matched

    def put(self, node: Node, voxels: Indices, born: int, seen: int, evidence: Evidence) -> None:
        old = self.objects.get(node.id) or TrackedObject(node, voxels, born)
        # After the clock has jumped back, the earlier stamp is the later one.
        stamps = node.first_seen, old.node.first_seen, node.last_seen
        node = replace(node, first_seen=min(stamp for stamp in stamps if stamp is not None))
        new = replace(old, node=node, voxels=voxels, born=min(born, old.born), evidence=evidence)
        if len(voxels) > INTACT * old.peak or node.id not in self._carved:
            peak = max(len(voxels), round(old.peak * PEAK_FADE**self._fading))
            new = replace(new, intact=node, seen=max(seen, old.seen), peak=peak)
        self.objects[node.id] = new
        self._fresh.add(node.id)

    def reidentify(self) -> list[tuple[int, int]]:
        """Give each lost object's id to a like thing that appeared after it was last seen.

        Returns each id that was replaced, with the one that replaced it.
        """
        changed = [self.objects[i] for i in sorted(self._fresh) if i in self.objects]
        offers = [
            (_unlikeness(old.node, new.node), old.node.id, new.node.id, old)
            for old in self.lost
            for new in (self.objects.values() if old.node.id in self._fresh else changed)
            if new.born > old.seen and not new.node.kind.structural
        ]
        self._fresh, renamed = set(), []
        for cost, old_id, new_id, old in sorted(offers, key=lambda offer: offer[:3]):
            new = self.objects.get(new_id)
            if new and old in self.lost and cost < _doubt(new):
                self.lost = [one for one in (*self.lost, new.former) if one and one is not old]
                first_seen = min(old.node.first_seen or 0.0, new.node.last_seen or 0.0)
                self.objects[old_id] = replace(
                    self.objects.pop(new_id),
                    node=replace(new.node, id=old_id, first_seen=first_seen),
                    former=old,
                    moved=(old.seen + 1, math.dist(old.box.center, new.box.center)),
                )
                renamed.append((new_id, old_id))
        return renamed


def _doubt(new: TrackedObject) -> float:
    """The unlikeness to beat. A fuller view may show that it is another of the lost objects."""
    return min(_unlikeness(new.former.node, new.node), 1) if new.former else 1


def _unlikeness(old: Node, new: Node) -> float:
    """Below 1 if class, size and colour all allow the two to be one object."""
    alike = old.embedding is not None and new.embedding is not None
    alike = alike and float(np.dot(old.embedding, new.embedding)) > ALIKE  # type: ignore[arg-type]
    if not (alike or old.kind.akin(new.kind)):
        return np.inf
    one, other = (np.add([max(n.solid.size[:2]), n.solid.size[2]], 0.05) for n in (old, new))
    cost = float(abs(np.log(one / other)).max() / np.log(SIZE_RATIO))
    if cost < 1 and old.colors is not None and new.colors is not None:
        # The rim of a small thing has the colour of what was behind it, light or dark.
        was, now = (np.quantile(c, (0.25, 0.5, 0.75), axis=0) for c in (old.colors, new.colors))
        cost = max(cost, float(np.linalg.norm(was - now, axis=1).min()) / COLOR_DISTANCE)
    return cost * (2 if old.label == UNNAMED and not alike else 1)
