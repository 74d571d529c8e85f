"""Things that take less room once they are tidied: clothes fold, and loose papers are gathered."""

import math
from collections.abc import Sequence

from scene_graph_ros.geometry.box import Vector
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import Kind
from scene_graph_ros.planning.sizes import FOLDED
from scene_graph_ros.planning.tidying.beliefs import SLACK
from scene_graph_ros.planning.tidying.choices import Choice, encloses, name_of

FOLDED_SIZE = 0.36, 0.28, 0.1  # metres
SHEET = 0.3, 0.22, 0.02  # metres; A4 and letter paper both fit
SPREAD = 2.0  # a mapped paper with this many times a sheet's area is several sheets


def is_foldable(kind: Kind) -> bool:
    soft = kind.name == 'textile' or any(map(kind.is_a, ('clothes', 'towel', 'blanket')))
    return soft and not kind.is_a('hat')


def packed_size(node: Node) -> Vector:
    """Its size once it is folded or gathered; its own size if it can be neither."""
    x, y, z = size = node.solid.size
    sheets = node.kind.name == 'paper' and node.points is not None
    if is_foldable(node.kind):
        length, width, height = FOLDED_SIZE
    elif sheets and (x - SLACK) * (y - SLACK) > SPREAD * SHEET[0] * SHEET[1]:
        length, width, height = SHEET
    else:
        return size
    most = (length, width) if x > y else (width, length)
    return min(x, most[0]), min(y, most[1]), min(z, height)


def put_away(node: Node, holder: Node, reason: str) -> Choice:
    """The choice of putting a node on or in a holder. Clothes are folded to go in one."""
    if is_foldable(node.kind) and encloses(holder):
        return Choice(holder, reason, size=packed_size(node))
    return Choice(holder, reason)


def folded_in_place(node: Node, holder: Node, reason: str) -> list[Choice]:
    """The choice of folding it where it lies; no choice if it is folded already."""
    box, size = node.solid, packed_size(node)
    at = *box.center[:2], box.bottom + size[2] / 2, holder.solid.yaw
    return [Choice(holder, reason, 'lying on', at, size=size)] * (size != box.size)


def onto_folded(choice: Choice, contents: Sequence[Node]) -> Choice | None:
    """On the highest pile of folded things among the `contents` of its holder, if it fits there."""
    piled = (node for node in contents if FOLDED in node.extra)
    if not choice.size or not (top := max(piled, key=lambda n: n.solid.top, default=None)):
        return None
    box, (x, y, z) = top.solid, choice.size
    if box.top + z > choice.holder.solid.top:
        return None
    crossed = (x > y) != (box.size[0] > box.size[1])
    at = *box.center[:2], box.top + z / 2, box.yaw + crossed * math.pi / 2
    return choice._replace(reason=f'{choice.reason}, folded on {name_of(top)}', at=at, within=0)
