"""Which thing holds each object up, from labels and boxes."""

from collections.abc import Iterable

import numpy as np

from scene_graph_ros.geometry.arrays import BoxRows, Costs, Indices, Mask
from scene_graph_ros.graph.predicates import RULES, Pairs, bottom, top, volume
from scene_graph_ros.graph.thresholds import Thresholds
from scene_graph_ros.graph.vocabulary import UNNAMED, Kind, Kinds, named

PLACES = ('floor', 'surface', 'wall', 'ceiling')
FLOOR, SURFACE, WALL, CEILING = range(4)
FLUSH = 0.08  # metres between a bottom and a top that are about level
RIM = 0.06  # metres; a thin thing at the edge of a top may miss that one's box by so much
ANY_POSTURE = (UNNAMED, 'box')  # these, and unknown classes, lie or stand as their boxes show


class Supports:
    """Scores each pair of a subject `a` and a candidate holder `b`, which index `kinds`."""

    def __init__(
        self, kinds: Kinds, a: Indices, b: Indices, pairs: Pairs, thresholds: Thresholds
    ) -> None:
        self._kinds, self._a, self._b, self._pairs, self._t = kinds, a, b, pairs, thresholds
        self._place = kinds.having(lambda k: PLACES.index(k.name) if k.name in PLACES else SURFACE)
        self._grounded = np.zeros(len(self._place), bool)
        self._grounded[a[(self._place[b] == FLOOR) & (pairs.lift < thresholds.grounded)]] = True

    def edges(self, stated: Iterable[tuple[int, str, int]] = ()) -> list[tuple[int, str, int]]:
        """The support edges of objects and structure. Those that are `stated` are kept."""
        a, b, place = self._a, self._b, self._place
        touching, costs = RULES['supported by'](self._pairs), self._costs()
        edges, holders = self._structure(touching), dict[int, int]()
        for child, predicate, parent in stated:
            if not _holds_up(holders, child, parent):
                holders[child] = parent
                edges.append((child, predicate, parent))
        candidates = np.flatnonzero(touching & (place[a] == SURFACE) & np.isfinite(costs))
        within = RULES['standing in'](self._pairs) & (top(self._pairs.a) < top(self._pairs.b))
        within &= self._pairs.lift < -self._t.inside
        for pair in candidates[np.argsort(costs[candidates], kind='stable')].tolist():
            child, parent = int(a[pair]), int(b[pair])
            if child not in holders and not _holds_up(holders, child, parent):
                holders[child] = parent
                edges.append((child, predicate := self._predicate(pair, within[pair]), parent))
                if predicate == 'connected to':  # a radiator, which is also fixed to its wall
                    edges.append((child, 'attached to', parent))
        framed = self._are('doorframe')[a] & (place[b] == WALL) & touching
        return edges + self._also_attached(np.flatnonzero(framed), holders)

    def _are(self, name: str) -> Mask:
        return self._kinds.having(lambda kind: kind.is_a(name))

    def _also_attached(self, pairs: Indices, holders: dict[int, int]) -> list[tuple[int, str, int]]:
        """Edges that also attach a doorframe to its wall, if it stands on the floor."""
        walls = {
            int(self._a[i]): int(self._b[i]) for i in pairs[self._pairs.cover[pairs].argsort()]
        }
        standing = (i for i in walls if i in holders and self._place[holders[i]] == FLOOR)
        return [(i, 'attached to', walls[i]) for i in standing]

    def _structure(self, touching: Mask) -> list[tuple[int, str, int]]:
        """As in 3DSSG, walls are attached to the floor, and ceilings to walls."""
        a, b, pairs = self._place[self._a], self._place[self._b], self._pairs
        joined = (a == WALL) & (b == FLOOR) & RULES['attached to'](pairs)
        joined |= (a == CEILING) & (b == WALL) & touching
        found = np.flatnonzero(joined & (pairs.a[:, 2] > pairs.b[:, 2]))
        return [(int(self._a[pair]), 'attached to', int(self._b[pair])) for pair in found]

    def _costs(self) -> Costs:
        t, pairs, kinds = self._t, self._pairs, self._kinds
        soft, door = kinds.having(lambda k: k.posture == 'lying'), self._are('door')
        hung_on_a_door = soft[self._a] & door[self._b]  # such as a coat
        place = np.where(hung_on_a_door, WALL, self._place[self._b])
        habit = self._kinds.having(
            lambda k: [
                t.later_place * k.on.index(n) if n in k.on else t.unlisted_place for n in PLACES
            ]
        )
        floor = t.per_metre_over_floor * pairs.gap + 0.1 * (1 - pairs.cover)
        resting = np.where(RULES['standing on'](pairs), 0, np.inf)
        ceiling = t.ceiling + t.per_metre_afloat * pairs.gap
        fits = [floor + resting, self._on_objects() + resting, self._on_walls(), ceiling]
        return np.asarray(np.choose(place, fits) + habit[self._a, place])

    def _on_objects(self) -> Costs:
        t, p, kinds, a, b = self._t, self._pairs, self._kinds, self._a, self._b
        holder = kinds.having(lambda k: bool(k.holds) or k.name == UNNAMED)[b]
        hollow = kinds.having(lambda k: k.holds in ('seat', 'inside') or k.name == UNNAMED)[b]
        shelves = self._are('shelf')[b]
        built_in = kinds.having(lambda k: k.rests == 'build in')[a]
        raised = (bottom(p.a) - bottom(p.b)) / np.minimum(t.raised, p.b[:, 5] / 2 + 1e-6)
        sunk = np.where(built_in, top(p.b) - top(p.a), -p.lift)
        topped = holder & ~kinds.having(lambda k: k.backed)[b]  # a chair's top is only its back
        flush = topped * np.exp(-((sunk / FLUSH) ** 2))
        over = (p.cover > 0) | ((p.level_gap < RIM) & (flush > 0.5))
        return np.asarray(
            np.where(over & (built_in | (raised > -0.1)), t.per_metre_afloat * p.gap, np.inf)
            + t.overhang * (1 - p.cover)
            + np.where(hollow, t.per_metre_inside, t.per_metre_sunk) * (sunk - t.sunk).clip(0)
            + np.where(holder, t.hollow * hollow, t.not_a_holder)
            + t.larger_than_holder * (volume(p.a) > 2 * volume(p.b))
            + t.same_level * np.clip(1 - raised, 0, 1) * (self._grounded[a] | ~holder)
            - t.flush * flush
            - t.shelved * (shelves & (p.enclosed > 0.9) & (raised > 1))
        )

    def _on_walls(self) -> Costs:
        t, p, kinds, a = self._t, self._pairs, self._kinds, self._a
        middles = np.column_stack([p.a[:, :3], np.zeros((len(p.a), 4))])
        could_stand = self._grounded & kinds.having(lambda k: 'floor' in k.on)
        costs = t.wall + t.per_metre_off_wall * p.gap + t.outside_wall * (1 - p.enclosed)
        costs += (
            t.per_metre_from_wall * Pairs(middles, p.b).level_gap + t.could_stand * could_stand[a]
        )
        if not (self._place == FLOOR).any():  # then a bed is unsupported, and not hung up
            costs[kinds.having(lambda k: k.on[:1] == ('floor',))[a]] = np.inf
        return costs

    def _predicate(self, pair: int, within: bool) -> str:
        child, parent = self._kinds[self._a[pair]], self._kinds[self._b[pair]]
        if parent.name in ('wall', 'ceiling') or parent.is_a('door'):
            return child.hangs
        if child.rests not in ('standing on', 'lying on'):
            usual = parent.name != 'floor' or child.on[:1] == ('floor',)
            return child.rests if usual else 'standing on'
        if parent.is_a('window'):  # on a sill that is part of the window's box
            return 'supported by'
        preposition = 'in' if within and parent.holds == 'inside' else 'on'
        return f'{self._posture(child, self._pairs.a[pair])} {preposition}'

    def _posture(self, kind: Kind, row: BoxRows) -> str:
        if kind.name not in ANY_POSTURE and named(kind.name):
            return kind.posture
        return 'lying' if row[5] < self._t.lying * min(row[3], row[4], 0.5) else 'standing'


def _holds_up(holders: dict[int, int], node: int, other: int) -> bool:
    while other != node and other in holders:
        other = holders[other]
    return other == node
