"""The things that may have moved between two maps.

Two maps never split a room into the same nodes: a lamp is one node in this one, and in the other
is two, or is merged with a cup. So a candidate is a node, several nodes that touch, or a lump of
points within some.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.arrays import Indices, groups
from scene_graph_ros.geometry.box import box_rows, fit_box, near_pairs
from scene_graph_ros.geometry.grid import clusters
from scene_graph_ros.geometry.neighbours import components
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.planning.tidying.restoring.visits import SAME_SURFACE, Visit, is_loose

# Metres between the boxes of two pieces of one thing. A thin stem or leg may give no depth.
BESIDE, ABOVE = 0.03, 0.12
LUMP_CELL = np.array([BESIDE, BESIDE, ABOVE / 2])  # points in touching cells are of one lump
THINNEST = 0.05  # metres across a lump; a thinner one is a face of something
LUMP_POINTS = 40
FEET = 0.1  # the share of a thing's height that may give no points
MOST_OF = 0.5  # the share of a node's points with which a lump stands for all of it


class Candidate(NamedTuple):
    """A set of points that may be one object. `node` has the id of the node with most of them."""

    node: Node
    rows: Indices  # of its points, in the visit's cloud
    whole: frozenset[int]  # the ids of the nodes that it stands for

    def shares(self, other: 'Candidate') -> bool:
        """Whether the two cannot both be moved, since one has much of the other."""
        shared = len(np.intersect1d(self.rows, other.rows))
        return bool(self.whole & other.whole) or 3 * shared > min(len(self.rows), len(other.rows))

    def overlaps(self, other: 'Candidate') -> bool:
        """As `shares`, but relative to the larger, so a cup that is merged with a lamp is free."""
        shared = len(np.intersect1d(self.rows, other.rows))
        return bool(self.whole & other.whole) or 3 * shared > max(len(self.rows), len(other.rows))


def wholes(visit: Visit, absent: Sequence[Node]) -> list[Candidate]:
    """Candidates of whole `absent` nodes: each one, each touching pair, and each larger group."""
    loose = list(filter(is_loose, absent))
    found = [Candidate(node, visit.rows_of({node.id}), frozenset({node.id})) for node in loose]
    near = zip(*near_pairs(box_rows(node.solid for node in loose), BESIDE), strict=True)
    pairs = [(a, b) for a, b in near if a < b and _touch(loose[a], loose[b])]
    if pairs:
        linked = groups(components(len(loose), *np.transpose(pairs))).values()
        for members in [*map(list, pairs), *(one.tolist() for one in linked if len(one) > 2)]:
            ids = frozenset(loose[i].id for i in members)
            found.append(_joined(visit, visit.rows_of(ids), ids))
    return [one for one in found if is_loose(one.node)]


def lumps(visit: Visit, absent: Sequence[Node], other: Visit) -> Iterator[Candidate]:
    """Candidates made of connected points that the other visit lacks.

    A lump counts if it includes an absent node, or is a part of a movable node that stands by
    itself. Other lumps are mostly sides of furniture that the other visit did not see.
    """
    if not (visit.measured and other.measured):
        return
    rows = visit.rows_of({i for i, node in visit.nodes.items() if not node.kind.structural})
    rows, gone = rows[~other.has(visit.points[rows])], {node.id for node in absent}
    loose = {i for i, node in visit.nodes.items() if is_loose(node)}
    numbers = clusters((visit.points[rows] - visit.points[0]) / LUMP_CELL, 1.0)
    for own in (rows[i] for i in groups(numbers).values()):
        if len(own) >= LUMP_POINTS and (ids := set(visit.owners[own].tolist())) & (gone | loose):
            lump = _lump(visit, own, gone)
            solid = is_loose(lump.node) and min(lump.node.solid.size) > THINNEST
            if solid and (ids & gone or stands(lump, visit)):
                yield lump


def stands(part: Candidate, visit: Visit) -> bool:
    """Whether a part of a node reaches down to what holds that, as a thing of its own would."""
    box, host = part.node.solid, visit.nodes[part.node.id].solid
    return box.bottom - host.bottom < max(SAME_SURFACE, FEET * box.size[2])


def side_by_side(found: Sequence[Candidate]) -> list[Candidate]:
    """The lumps that are not above or below another of their node, as a lamp's shade is."""
    stacked = {
        id(lump)
        for one, other in permutations(found, 2)
        if one.node.id == other.node.id and _is_over(one.node, other.node)
        for lump in (one, other)
    }
    return [one for one in found if id(one) not in stacked]


def remainder(visit: Visit, node: Node, taken: Indices) -> Node | None:
    """A node without the points that have been taken out of it; None if only crumbs are left."""
    left = np.setdiff1d(visit.rows_of({node.id}), taken)
    return _joined(visit, left, frozenset({node.id})).node if len(left) >= LUMP_POINTS else None


def with_pieces(one: Candidate, others: Sequence[Node]) -> Candidate:
    """Add the other nodes that lie within a candidate's box, such as an armchair's cushion."""
    node = one.node
    pieces = [
        other
        for other in others
        if node.points is not None and other.points is not None
        if node.solid.contains(other.points, SAME_SURFACE).mean() > MOST_OF
    ]
    if not pieces:
        return one
    points, colors = ([getattr(n, key) for n in (node, *pieces)] for key in ('points', 'colors'))
    colored = all(own is not None for own in colors)
    node = replace(node, points=np.vstack(points), colors=np.vstack(colors) if colored else None)
    return one._replace(node=node, whole=one.whole | {piece.id for piece in pieces})


def _lump(visit: Visit, rows: Indices, absent: set[int]) -> Candidate:
    """These rows as a candidate, with the low points that were too near the holder to differ."""
    box, ids = fit_box(visit.points[rows]), set(visit.owners[rows].tolist())
    near = visit.rows_of(ids)
    inside = box.spanning(box.bottom - SAME_SURFACE, box.top).contains(visit.points[near], 0.01)
    whole = (i for i in ids & absent if inside[visit.owners[near] == i].mean() > MOST_OF)
    lump = _joined(visit, near[inside], frozenset(whole))
    if not stands(lump, visit):
        return lump
    # The feet of a chair may have given no points, and it must not be put back in the air.
    box, bottom = lump.node.solid, visit.nodes[lump.node.id].solid.bottom
    return lump._replace(node=replace(lump.node, box=box.spanning(bottom, box.top)))


def _joined(visit: Visit, rows: Indices, whole: frozenset[int]) -> Candidate:
    """These rows as one candidate. Only the nodes in `whole` give it a name or an embedding."""
    ids, counts = np.unique(visit.owners[rows], return_counts=True)
    main, points = visit.nodes[int(ids[counts.argmax()])], visit.points[rows]
    looks = [
        count * embedding
        for i, count in zip(ids.tolist(), counts.tolist(), strict=True)
        if i in whole and (embedding := visit.nodes[i].embedding) is not None
    ]
    node = replace(
        main if main.id in whole else Node(main.id, UNNAMED),
        box=fit_box(points),
        points=points,
        colors=None if visit.colors is None else visit.colors[rows],
        embedding=sum(looks) / np.linalg.norm(sum(looks)) if looks else None,
        parts=(),
    )
    return Candidate(node, rows, whole)


def _is_over(one: Node, other: Node) -> bool:
    x, y, _ = one.solid.center
    return bool(other.solid.contains(np.array([[x, y, other.solid.center[2]]]))[0])


def _touch(one: Node, other: Node) -> bool:
    if one.points is None or other.points is None:
        return False
    x, y, z = one.solid.size
    grown = replace(one.solid, size=(x + 2 * BESIDE, y + 2 * BESIDE, z + 2 * ABOVE))
    return grown.shared_volume(other.solid) > 0
