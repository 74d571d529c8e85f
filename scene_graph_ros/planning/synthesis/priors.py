"""What rooms hold and how it is arranged, as Kermani et al. model it (sections 4 and 5)."""

import math
from functools import cache
from typing import Literal

import numpy as np
from pydantic import BaseModel

from scene_graph_ros.errors import InputError, unknown
from scene_graph_ros.geometry.arrays import BoxRows, FeatureRows, Lengths, Scores
from scene_graph_ros.geometry.box import Box, Vector, box_rows, half_extents
from scene_graph_ros.graph.vocabulary import kind_of, plain
from scene_graph_ros.nets import stored
from scene_graph_ros.validation import validated

MODEL = 'priors'
SIDE_BY_SIDE = 0.3  # metres; the paper's
ANCHORED = 0.4
TURN_SCALE = 0.7  # what the heading weighs against the place, in a mode
SIDES = np.array([1, 1j, -1, -1j])  # front, left, back and right, as x + iy
Relation = Literal['support', 'symmetry', 'proximity', 'orientation']


class Factor(BaseModel):
    """Objects that are found together in `share` of the rooms. A class may be named twice."""

    relation: Relation
    members: list[str]
    share: float
    weight: float  # the log of how much oftener than by chance


class Thing(BaseModel):
    """A class in one type of room. `counts[k]` is the share of rooms with more than k of it."""

    counts: list[float]
    sizes: list[Vector]
    holders: dict[str, float]
    heights: list[float]  # of its bottom, where it hangs on a wall


class RoomType(BaseModel):
    defining: str
    things: dict[str, Thing]
    factors: list[Factor]


class Pairing(BaseModel):
    """How one class stands to the nearest of another. Shares are of the rooms that have both."""

    modes: list[tuple[float, float, float, float, float, float]]  # a centre, its spread, its share
    salience: float  # the share that is in one of the modes
    turns: list[float]  # the share at each quarter turn; empty unless one stands out
    sides: list[float]  # the share with its front, left, back or right side at the other

    def closeness(self, rows: BoxRows, other: Box) -> Scores:
        """The K-means score of each box, from 0 to 1."""
        modes = np.array(self.modes)
        centers, spreads, shares = modes[:, :4], modes[:, 4], modes[:, 5]
        misses = ((relative(rows, other)[:, None] - centers) ** 2).sum(axis=2) / spreads**2
        return np.asarray(((shares / shares.max()) ** 0.5 / (1 + misses / 4) ** 2).max(axis=1))

    def draw(self, box: Box, other: Box, count: int, rng: np.random.Generator) -> BoxRows:
        """Boxes from the modes, square to the other."""
        modes, rows = np.array(self.modes), np.tile(box.row, (count, 1))
        chosen = modes[rng.choice(len(modes), count, p=modes[:, 5] / modes[:, 5].sum())]
        points = chosen[:, :4] + rng.normal(size=(count, 4)) * chosen[:, 4:5] / 2
        turns = np.rint(np.arctan2(points[:, 3], points[:, 2]) / (math.pi / 2)) * math.pi / 2
        rows[:, 6] = other.yaw + turns
        places = np.where(abs(points) > 1, np.sign(points) * np.exp(abs(points) - 1), points)
        local = np.column_stack([places[:, :2] * _reach(rows, other), np.zeros(count)])
        rows[:, :2] = other.placed(local)[:, :2]
        return rows


class FurnishingPriors(BaseModel):
    """`pairings` and `walls` are by class, and shared by all room types."""

    rooms: dict[str, RoomType]
    pairings: dict[str, dict[str, Pairing]]
    walls: dict[str, list[float]]  # as `Pairing.sides`

    def room(self, room_type: str) -> RoomType:
        if (name := plain(room_type)) not in self.rooms:
            known = ', '.join(self.rooms)
            raise InputError(f'{unknown("room type", name, self.rooms)} The known ones are {known}')
        return self.rooms[name]

    def wall_shares(self, label: str) -> list[float]:
        """How often each side of such a thing is against a wall."""
        known = _broader(label, tuple(self.walls))
        return self.walls[known[0]] if known else [0] * 4

    def anchors(self, label: str) -> list[str]:
        """The classes that a thing is placed by, if no wall places it: a chair's tables."""
        free = max(self.wall_shares(label)) < 0.3 and kind_of(label).is_a('furniture')
        own = self.pairings.get(label, {})
        return [name for name in own if free and name != label and own[name].salience > ANCHORED]

    def pairing(self, label: str, other: str) -> Pairing | None:
        """A class that was never seen follows a broader or a narrower one."""
        for own in (self.pairings[name] for name in _akin(label, tuple(self.pairings))):
            if names := _akin(other, tuple(own)):
                return own[names[0]]
        return None


@cache
def _broader(label: str, names: tuple[str, ...]) -> list[str]:
    return kind_of(label).among(names, broad=False)


@cache
def _akin(label: str, names: tuple[str, ...]) -> list[str]:
    """The names that stand in for a label: its own class, else narrower ones, else a broader."""
    kind = kind_of(label)
    own = [name for name in names if kind_of(name) == kind]
    narrower = [name for name in names if kind_of(name).is_a(kind.name)]
    return own or narrower * (len(kind.hierarchy) > 2) + _broader(label, names)


def _reach(rows: BoxRows, other: Box) -> Lengths:
    """How far apart the centres are along the other's axes when the boxes just touch."""
    return np.asarray(half_extents(rows, other.yaw)[:, :2] + np.divide(other.size[:2], 2) + 1e-6)


def relative(rows: BoxRows, other: Box) -> FeatureRows:
    """(N, 4): the paper's x, y and angle.

    A place is 1 where sides touch, whatever the sizes, and grows as a log from there.
    """
    turns = rows[:, 6:] - other.yaw
    place = other.local(rows[:, :3])[:, :2] / _reach(rows, other)
    place = np.where(abs(place) > 1, np.sign(place) * (1 + np.log(abs(place) + 1e-9)), place)
    return np.hstack([place, TURN_SCALE * np.cos(turns), TURN_SCALE * np.sin(turns)])


def side_gaps(rows: BoxRows, *others: Box) -> Lengths:
    """(N, 4): from the middle of each side of each box to the nearest of the others' footprints."""
    marks = box_rows(others)[:, :, None, None]
    sides = rows[:, [3, 4, 3, 4]] / 2 * SIDES * np.exp(1j * rows[:, 6:])
    middles = rows[:, :1] + 1j * rows[:, 1:2] + sides
    local = (middles - marks[:, 0] - 1j * marks[:, 1]) * np.exp(-1j * marks[:, 6])
    x, y = abs(local.real) - marks[:, 3] / 2, abs(local.imag) - marks[:, 4] / 2
    return np.asarray(np.sqrt((np.maximum(x, 0) ** 2 + np.maximum(y, 0) ** 2).min(axis=0)))


@cache
def priors(weights: str) -> FurnishingPriors:
    return validated(FurnishingPriors, stored.read(stored.path_of(MODEL, weights), MODEL)[1])
