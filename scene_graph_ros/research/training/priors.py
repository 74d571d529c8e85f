"""Learning what rooms hold and how it is arranged (Kermani et al., sections 4 and 5)."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from rich.progress import track
from scipy.spatial.distance import cdist

from scene_graph_ros.catalogue.layouts import layouts
from scene_graph_ros.errors import InputError
from scene_graph_ros.files import make_folder
from scene_graph_ros.geometry.arrays import BoxRows, FeatureRows, Fractions, Lengths
from scene_graph_ros.geometry.box import Box, Vector, box_rows
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.predicates import Pairs
from scene_graph_ros.graph.vocabulary import kind_of
from scene_graph_ros.nets import stored
from scene_graph_ros.planning.sizes import believable
from scene_graph_ros.planning.solver.arranging import BACKED_BY_WALL
from scene_graph_ros.planning.synthesis import priors
from scene_graph_ros.planning.synthesis.priors import (
    SIDE_BY_SIDE,
    Factor,
    FurnishingPriors,
    Pairing,
    Relation,
    RoomType,
    Thing,
)
from scene_graph_ros.research.training import graphs, mining
from scene_graph_ros.research.training.loop import CONSOLE

# The share of rooms that makes a relation salient: the paper's Table 1.
SALIENT = {'support': 0.1, 'symmetry': 0.005, 'proximity': 0.05, 'orientation': 0.05, 'sides': 0.05}
NEAR = 0.7  # metres between two things of one group
ALIKE, TYPICAL = 0.45, 0.18  # a sample is typical if this share of the others are this near it
DISTINCT = 0.6  # of a pair's rooms have one quarter turn; in square rooms any has a quarter
NOT_FURNISHING = (
    'structure', 'window', 'door', 'doorframe', 'socket', 'curtain', 'utensil', 'food', 'creature',
    'sports gear',
)  # fmt: skip
VAGUE = ('object', 'item')
SMALLEST, SAMPLES, ANY_ROOM = 0.12, 16, 'room'


class _Room:
    """A room's furnishings, and what is measured between them."""

    def __init__(self, graph: SceneGraph) -> None:
        supports = graph.supports()
        nodes = [node for node in graph.nodes if node.id in supports and _is_furnishing(node)]
        self.labels = [node.kind.name for node in nodes]
        self.boxes = [node.box for node in nodes if node.box]
        self.holders = [graph.node(supports[node.id].object) for node in nodes]
        self.walls = [node.box for node in graph.nodes if node.box and node.is_a('wall')]
        self.ground = min((n.box.top for n in graph.nodes if n.box and n.is_a('floor')), default=0)
        self.counts, self.rows = Counter(self.labels), box_rows(self.boxes)
        a, b = np.indices((len(nodes),) * 2).reshape(2, -1)
        pairs, shape = Pairs(self.rows[a], self.rows[b]), (len(nodes),) * 2
        held = np.array([[h.id == node.id for node in nodes] for h in self.holders]).reshape(shape)
        levels = [-np.inf if holder.kind.structural else holder.id for holder in self.holders]
        level = np.equal.outer(levels, levels).reshape(shape)
        apart = np.linalg.norm(pairs.a[:, :2] - pairs.b[:, :2], axis=1)
        self.gaps = np.where(
            level & (a != b).reshape(shape), (pairs.level_gap + apart / 20).reshape(shape), np.inf
        )
        self.held, self.alike = held, pairs.likeness.reshape(shape) > 0.85

    def twins(self) -> Iterator[tuple[int, int, int | None]]:
        """Pairs of objects of one class and size, with any object that they flank symmetrically."""
        for i, j in combinations(range(len(self.labels)), 2):
            if self.labels[i] == self.labels[j] and self.alike[i, j] and self.gaps[i, j] < np.inf:
                gaps = np.maximum(self.gaps[i], self.gaps[j])
                gaps[np.equal(self.labels, self.labels[i])] = np.inf
                k = int(gaps.argmin())
                yield i, j, k if gaps[k] < SIDE_BY_SIDE else None

    def nearest(self) -> Iterator[tuple[int, int]]:
        """Each object with its support, and the nearest of each other class on that support."""
        for i, gaps in enumerate(self.gaps):
            best = {self.labels[j]: j for j in np.argsort(-gaps).tolist() if gaps[j] < np.inf}
            yield from ((i, j) for j in (*best.values(), *np.flatnonzero(self.held[i]).tolist()))

    def groups(self) -> set[tuple[Relation, tuple[str, ...]]]:
        names, found = self.labels, set[tuple[Relation, tuple[str, ...]]]()
        for i, j, k in self.twins():
            found.add(('symmetry', (names[i], names[j], *([] if k is None else [names[k]]))))
        found |= {('support', (names[i], names[j])) for i, j in np.argwhere(self.held).tolist()}
        nearest = [int(g.argmin()) if g.min() < NEAR else i for i, g in enumerate(self.gaps)]
        trees = mining.subtrees(names, nearest)
        found |= {('proximity', tuple(sorted(mining.members(tree)))) for tree in trees}
        for i, j in self.nearest():
            (x, y, cos, _), *_ = priors.relative(self.rows[[i]], self.boxes[j])
            if cos < -0.9 * priors.TURN_SCALE and x > 0 and abs(y) < 1 and not self.held[i, j]:
                found.add(('orientation', tuple(sorted((names[i], names[j])))))  # face to face
        return found


def _is_furnishing(node: Node) -> bool:
    known = node.kind.name not in VAGUE and not any(map(node.kind.is_a, NOT_FURNISHING))
    return known and node.box is not None and max(node.box.size) >= SMALLEST


def _room_type(rooms: Sequence[_Room]) -> RoomType | None:
    def share(group: Sequence[str]) -> float:
        return float(np.mean([not Counter(group) - room.counts for room in rooms]))

    things, least = {}, min(2, len(rooms))
    for label in sorted({label for room in rooms for label in room.labels}):
        found = [(room, i) for room in rooms for i, name in enumerate(room.labels) if name == label]
        found = [found[i] for i in np.random.default_rng(0).permutation(len(found))]
        holders = Counter(room.holders[i].kind.name for room, i in found)
        counts = [s for k in range(1, 9) if (s := share([label] * k)) * len(rooms) > least - 0.01]
        usual = {
            h: n / len(found) for h, n in holders.items() if n >= SALIENT['support'] * len(found)
        }
        hung = [
            room.boxes[i].bottom - room.ground for room, i in found if room.holders[i].is_a('wall')
        ]
        if counts and usual and counts[0] >= SALIENT['proximity'] / 2:
            sizes = _sizes(label, [room.rows[i, 3:6] for room, i in found])
            things[label] = Thing(counts=counts, sizes=sizes, holders=usual, heights=hung[:SAMPLES])
    factors = []
    for (relation, group), count in sorted(
        Counter(g for room in rooms for g in room.groups()).items()
    ):
        if count >= max(SALIENT[relation] * len(rooms), least) and things.keys() >= set(group):
            chance = math.prod(share([name] * n) for name, n in Counter(group).items())
            weight = math.log(share(group) / chance)
            factors.append(
                Factor(
                    relation=relation, members=list(group), share=count / len(rooms), weight=weight
                )
            )
    standing = [label for label, thing in things.items() if 'floor' in thing.holders]
    if not standing:
        return None
    bulk = {
        k: things[k].counts[0] ** 4 * np.median(np.prod(things[k].sizes, 1)) ** 0.3
        for k in standing
    }
    return RoomType(defining=max(bulk, key=bulk.__getitem__), things=things, factors=factors)


def _sizes(label: str, seen: list[Lengths]) -> list[Vector]:
    """Typical sizes. One outside its class's range comes last: it is often a rotated box."""
    kept = [(size, believable(kind_of(label), size)) for size in seen]
    sound = [size for was, size in kept if np.allclose(was, size)]
    return [tuple(size.tolist()) for size in (sound or [size for _, size in kept])[:SAMPLES]]


def _salient(shares: Fractions) -> list[float]:
    return list(np.where(shares >= SALIENT['sides'], shares, 0).round(3).tolist())


def _pairing(samples: FeatureRows, labels: tuple[str, str]) -> Pairing | None:
    """How two classes are placed relative to each other, or None if there is no pattern.

    Each sample has the relative position and the gap at each side. Mirror images count too. K-means
    has no notion of an outlier, so it gets only the samples that have close neighbours.
    """
    count = len(samples)
    images = [samples, samples[:, [0, 1, 2, 3, 4, 7, 6, 5]] * (1, -1, 1, -1, 1, 1, 1, 1)]
    if not _has_front(labels[0]):
        images += [s[:, [0, 1, 2, 3, 6, 7, 4, 5]] * (1, 1, -1, -1, 1, 1, 1, 1) for s in images]
    if not _has_front(labels[1]):
        images += [s * (-1, -1, -1, -1, 1, 1, 1, 1) for s in images]
    apart = np.min([cdist(samples[:, :4], image[:, :4]) for image in images], axis=0)
    typical = (apart < ALIKE).sum(axis=1) - 1 >= max(2, TYPICAL * count)
    if typical.sum() < 3:
        return None
    every = np.vstack(images)
    quarters = np.rint(np.arctan2(every[:, 3], every[:, 2]) / (math.pi / 2)).astype(int) % 4
    turns = np.bincount(quarters, minlength=4) / len(every)
    return Pairing(
        modes=mining.modes(every[np.tile(typical, len(images)), :4]).round(3).tolist(),
        salience=float(typical.sum() / (count + 3)),
        turns=turns.round(3).tolist() * bool(turns.max() >= DISTINCT),
        sides=_salient((every[:, 4:] < SIDE_BY_SIDE).mean(axis=0)),
    )


def _has_front(label: str) -> bool:
    kind = kind_of(label)
    return (
        kind.backed
        or kind.flat == 'upright'
        or any(map(kind.is_a, (*BACKED_BY_WALL, 'side table')))
    )


def learn(graphs_: Sequence[SceneGraph]) -> FurnishingPriors:
    by_type = defaultdict[str, list[_Room]](list)
    samples = defaultdict[tuple[str, str], list[FeatureRows]](list)
    walls = defaultdict[str, list[FeatureRows]](list)
    for graph in graphs_:
        by_type[graph.room_type or ANY_ROOM].append(room := _Room(graph))
        for i, j in room.nearest():
            row, other = room.rows[[i]], room.boxes[j]
            measures = *priors.relative(row, other)[0], *priors.side_gaps(row, other)[0]
            samples[room.labels[i], room.labels[j]].append(np.array(measures))
        for label, gaps in zip(room.labels, _wall_gaps(room.rows, room.walls), strict=False):
            walls[label].append(gaps < SIDE_BY_SIDE)
    pairings, least = defaultdict[str, dict[str, Pairing]](dict), min(5, len(graphs_))
    for (label, by), rows in track(sorted(samples.items()), 'Clustering', console=CONSOLE):
        if len(rows) >= least and (pairing := _pairing(np.array(rows), (label, by))):
            pairings[label][by] = pairing
    rooms = {name: found for name, own in sorted(by_type.items()) if (found := _room_type(own))}
    sides = {label: _salient(np.mean(rows, axis=0)) for label, rows in walls.items()}
    for label in {label for room in rooms.values() for label in room.things}:
        if any(map(kind_of(label).is_a, BACKED_BY_WALL)):  # walls are often missing from the data
            _, left, back, right = sides.get(label, [0.0] * 4)
            sides[label] = [0, min(left, 0.6), max(back, 0.9), min(right, 0.6)]
    return FurnishingPriors(rooms=rooms, pairings=pairings, walls=sides)


def _wall_gaps(rows: BoxRows, walls: Sequence[Box]) -> Lengths:
    return np.min([priors.side_gaps(rows, wall) for wall in walls], axis=0) if walls else rows[:0]


def fit_priors(data: Path | None, out: Path) -> Path:
    ours = (layout.graph() for layout in layouts() if not layout.held_out)
    ours = (room for room in ours if room.room_type != 'apartment')  # several rooms in one
    rooms = graphs.users_rooms(data, boxed=True) if data else list(ours)
    make_folder(out)
    if not (found := learn(rooms)).rooms:
        raise InputError(f'no class of furniture stands on the floor in two rooms of {data}')
    stored.write(path := out / f'{priors.MODEL}.safetensors', priors.MODEL, {}, found.model_dump())
    return path
