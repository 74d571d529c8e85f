"""The places that a thing could go, and the edit that puts it in one."""

import math
from collections.abc import Container, Sequence
from typing import NamedTuple

from scene_graph_ros.geometry.box import Vector
from scene_graph_ros.graph.model import Node
from scene_graph_ros.planning.edits import Aim, Edit, edit_about

REACH = 1.3  # metres; a higher top is not used
CLOSED = (
    'container',
    'refrigerator',
    'wardrobe',
    'dresser',
    'washing machine',
    'dishwasher',
    'sink',
)


class Choice(NamedTuple):
    """One place that an object could go.

    With `at`, it goes as near to that as it can, and no further away than `within`. With `within`
    of 0, it goes exactly there or not at all.
    """

    holder: Node
    reason: str
    predicate: str = ''  # by default on or in, as suits the holder
    at: Aim | None = None
    within: float = math.inf
    size: Vector | None = None  # once it is folded or gathered
    obstacles: Container[int] | None = None  # the only nodes that can be in the way of an exact one

    def edit(self, node: Node) -> Edit:
        predicate = f'{node.kind.posture} {"in" if encloses(self.holder) else "on"}'
        edit = edit_about('relate', node, self.predicate or predicate, self.holder)
        return edit._replace(at=self.at, size=None if self.size == node.solid.size else self.size)


class Advice(NamedTuple):
    """The places for one object, best first.

    If there are none but it is out of place, `why_left` says why, as the end of a sentence about
    it.
    """

    choices: Sequence[Choice] = ()
    why_left: str = ''
    unnamed: bool = False  # it lies where things are dropped, but nothing says what it is

    @classmethod
    def of(cls, choices: Sequence[Choice], if_none: str) -> 'Advice':
        return cls(choices, '' if choices else if_none)

    @classmethod
    def doubtful(cls, doubt: str) -> 'Advice':
        return cls((), f'may be out of place, but {doubt}')


def encloses(holder: Node) -> bool:
    """Whether things are put away in it, and not on it."""
    tall = holder.kind.holds == 'inside' and holder.solid.size[2] > REACH
    boards = holder.is_a('shelf') and holder.points is not None
    return any(map(holder.is_a, CLOSED)) or (tall and not boards)


def name_of(node: Node) -> str:
    return f'{node.label} {node.id}'


def distance(one: Node, other: Node) -> float:
    return math.dist(one.solid.center, other.solid.center)


def yaw_along(node: Node, other: Node) -> float:
    """The yaw at which a node's longer side lies as the other's does."""
    (x, y, _), (other_x, other_y, _) = node.solid.size, other.solid.size
    oblong = min(max(x, y) / min(x, y), max(other_x, other_y) / min(other_x, other_y)) > 1.15
    crossed = oblong and (x > y) != (other_x > other_y) and not node.kind.backed
    return other.solid.yaw + crossed * math.pi / 2
