"""What each kind of correction does to the nodes near its anchors."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from scene_graph_ros.geometry.arrays import Mask
from scene_graph_ros.graph.model import Edge, Node
from scene_graph_ros.graph.predicates import CONTACT, Pairs, holds
from scene_graph_ros.graph.vocabulary import UNNAMED, kind_of
from scene_graph_ros.mapping.corrections.anchors import (
    Anchor,
    AnchorMatch,
    locate,
    nearer_to,
    points_of,
)
from scene_graph_ros.mapping.corrections.cutting import FEWEST
from scene_graph_ros.mapping.corrections.model import Correction
from scene_graph_ros.mapping.corrections.reshaping import Reshaper

UNSEEN = 1.0  # metres of stem, leg or cord that may have given no depth
SCRAP = 0.25  # a deleted thing that is less of a node than this has become a part of that
COVERED = 0.8  # the share of some points that a box must hold, for them to be that thing's


class Operation:
    """One correction, carried out on `nodes`. `ids` is empty if it found nothing to work on.

    `taken` are the ids of the whole graph, and `lost` those of things that were seen to be gone.
    """

    def __init__(
        self,
        correction: Correction,
        nodes: Iterable[Node],
        reshaper: Reshaper,
        voxel: float,
        taken: Collection[int],
        lost: Collection[int],
    ) -> None:
        self.nodes = {node.id: node for node in nodes}
        self.ids: list[int] = []
        self.named: list[int] = []  # the nodes that it gave its label
        self.deleted: list[Node] = []
        self.edge: Edge | None = None
        self._correction, self._reshaper, self._voxel = correction, reshaper, voxel
        self._taken, self._lost = taken, lost
        operations = {
            'rename': self._rename,
            'merge': self._merge,
            'split': self._split,
            'delete': self._delete,
            'support': self._support,
        }
        operations[correction.op](correction.anchors)

    def _rename(self, anchors: list[Anchor]) -> None:
        for anchor in anchors:
            if found := self._find(anchor):
                self._put(self._isolated(anchor, found), name=True)

    def _merge(self, anchors: list[Anchor]) -> None:
        pieces: dict[int, Node] = {}
        kinds = [kind_of(UNNAMED), *(kind_of(anchor.label) for anchor in anchors)]
        for anchor in anchors:
            if found := self._find(anchor):
                node = found.node if found.node.id in pieces else self._isolated(anchor, found)
                # A piece with a name of its own, such as a cup on the table, is another thing.
                others = [one for one in found.pieces if any(map(one.kind.akin, kinds))]
                pieces |= {one.id: one for one in (node, *others)}
        if parts := [self.nodes.pop(node_id) for node_id in pieces]:
            self._put(self._reshaper.joined(parts) if parts[1:] else parts[0], name=True)

    def _split(self, anchors: list[Anchor]) -> None:
        found = [self._find(anchor) for anchor in anchors]
        rest, part = (one and one.node for one in found)
        if rest and rest is part:
            cut = nearer_to(anchors[1], anchors[0], points_of(rest))
            if min(cut.sum(), (~cut).sum()) < FEWEST // 2:
                return
            part = self._reshaper.part(rest, cut, self._free_id(anchors[1]))
            rest = self._reshaper.part(rest, ~cut, rest.id)
        if rest and part:
            self._put(rest)
            self._put(part, name=True)

    def _delete(self, anchors: list[Anchor]) -> None:
        for anchor in anchors:
            if not (found := self._find(anchor)):
                continue
            for piece in found.pieces:
                self._drop(piece)
            node, own = found.node, found.own
            if own is None or self._has_only_spread(node, own):
                self._drop(node)
            # A scrap that has since become part of a real thing is no longer in the way.
            elif own.sum() >= FEWEST and (node.id == anchor.follows or own.mean() > SCRAP):
                rest_id = anchor.spare if node.id == anchor.id else node.id
                self._drop(self._reshaper.part(node, own, node.id))
                self.nodes[rest_id] = self._reshaper.part(node, ~own, rest_id)

    def _has_only_spread(self, node: Node, own: Mask) -> bool:
        """Whether the node took only a patch of neighbours that are still nodes themselves."""
        boxes = [one.solid for one in self.nodes.values() if one is not node]
        taken = points_of(node)[~own]
        covered = np.any([box.contains(taken, self._voxel) for box in boxes], axis=0)
        return bool(own.mean() > SCRAP and covered.mean() > COVERED)

    def _drop(self, node: Node) -> None:
        del self.nodes[node.id]
        self.deleted.append(node)
        self.ids.append(node.id)

    def _support(self, anchors: list[Anchor]) -> None:
        held, holder = (found and found.node for found in map(self._find, anchors))
        if held and holder and held is not holder:
            predicate = self._correction.predicate or _posture(held, holder)
            if reaching := _reaching(held, predicate, holder):
                self._put(reaching)
                self.ids.append(holder.id)
                self.edge = Edge(held.id, predicate, holder.id)

    def _find(self, anchor: Anchor) -> AnchorMatch | None:
        structural = kind_of(anchor.label).structural
        nodes = [node for node in self.nodes.values() if node.kind.structural == structural]
        found = locate(anchor, nodes, self._voxel, anchor.follows in self._lost)
        if found and found.own is None and found.node.id != anchor.follows:
            anchor.follows = found.node.id
        return found

    def _isolated(self, anchor: Anchor, found: AnchorMatch) -> Node:
        """The corrected object, split from any neighbours that the mapper has joined to it.

        It is not split if the mapper gives the joined node the corrected name: it was a part of
        that.
        """
        node, own = found.node, found.own
        if own is None or node.label == self._correction.label or own.sum() < FEWEST:
            return node
        own_id = node.id if node.id == anchor.id else self._free_id(anchor)
        rest = self._reshaper.part(node, ~own, anchor.spare if own_id == node.id else node.id)
        part = replace(self._reshaper.part(node, own, own_id), label=node.label)
        self.nodes |= {rest.id: rest, part.id: part}
        return part

    def _free_id(self, anchor: Anchor) -> int:
        return anchor.spare if anchor.id in self._taken or anchor.id in self.nodes else anchor.id

    def _put(self, node: Node, name: bool = False) -> None:
        if name and self._correction.label:
            node = self._reshaper.renamed(node, self._correction.label)
            self.named.append(node.id)
        self.nodes[node.id] = node
        self.ids.append(node.id)


def _posture(held: Node, holder: Node) -> str:
    if holder.kind.structural and holder.label != 'floor':
        return held.kind.hangs
    inside = holder.kind.holds == 'inside' and holds(held.solid, 'standing in', holder.solid)
    return f'{held.kind.posture} {"in" if inside else "on"}'


def _reaching(held: Node, predicate: str, holder: Node) -> Node | None:
    """The node with its box stretched up or down to its holder, if the relation needs that."""
    box, other = held.solid, holder.solid
    pair = Pairs(box.row[None], other.row[None])
    # Furniture hides the floor under it, which is widened afterwards.
    over = holder.label == 'floor' or pair.level_gap[0] == 0
    if over and 0 < box.bottom - other.top < UNSEEN and holder.label not in ('wall', 'ceiling'):
        box = box.spanning(other.top, box.top)
    elif over and CONTACT < other.bottom - box.top < UNSEEN and predicate.startswith('hanging'):
        box = box.spanning(box.bottom, other.bottom)
    on_floor = holder.label == 'floor' and np.isclose(box.bottom, other.top, 0, CONTACT)
    return replace(held, box=box) if on_floor or holds(box, predicate, other) else None
