"""The nodes and edges of a scene graph."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from scene_graph_ros.geometry.arrays import Colors, Embeddings, Points
from scene_graph_ros.geometry.box import Box, wrap
from scene_graph_ros.graph.vocabulary import Kind, kind_of, named, plain


@dataclass(frozen=True)
class Node:
    """One object, or one floor, wall or ceiling."""

    id: int
    label: str
    box: Box | None = None
    confidence: float | None = None
    attributes: Mapping[str, Any] = field(default_factory=dict)
    first_seen: float | None = None
    last_seen: float | None = None
    points: Points | None = field(default=None, compare=False, repr=False)  # (N, 3), world frame
    colors: Colors | None = field(default=None, compare=False, repr=False)  # (N, 3) uint8 RGB
    extra: Mapping[str, Any] = field(default_factory=dict)  # a file's other keys, kept for saving
    embedding: Embeddings | None = field(default=None, compare=False, repr=False)  # a unit vector
    parts: tuple[Box, ...] = ()  # tighter boxes within `box`, for an L-shaped thing
    room: int | None = None  # the id of the room that it is in

    @property
    def kind(self) -> Kind:
        return kind_of(self.label)

    @property
    def solid(self) -> Box:
        """Its box, where it is known to have one."""
        assert self.box
        return self.box

    @property
    def hierarchy(self) -> tuple[str, ...]:
        """Its classes, narrowest first: armchair, chair, seat, furniture, object."""
        return self.kind.hierarchy

    @property
    def affordances(self) -> tuple[str, ...]:
        """What can be done with it in its present state."""
        needless = {'open': 'opening', 'closed': 'closing', 'on': 'switching on'}
        done = needless.get(str(self.attributes.get('state')))
        return tuple(action for action in self.kind.affords if action != done)

    def at(self, box: Box) -> 'Node':
        """The node moved to another box, with its points and parts."""
        old, new = self.box, replace(box, yaw=wrap(box.yaw))
        if old is None:
            return replace(self, box=new)
        parts = tuple(
            Box(
                tuple(new.placed(old.local(part.row[:3])).tolist()),
                part.size,
                wrap(part.yaw + new.yaw - old.yaw),
            )
            for part in self.parts
        )
        points = None if self.points is None else new.placed(old.local(self.points))
        return replace(self, box=new, points=points, parts=parts)

    def is_a(self, label: str) -> bool:
        """Whether it belongs to the class `label`, under any of that class's names."""
        if known := named(plain(label)):
            return self.kind.is_a(known.name)
        return plain(self.label) == plain(label)


class Edge(NamedTuple):
    """subject, predicate, object: the chair is standing on the floor."""

    subject: int
    predicate: str
    object: int
    extra: Mapping[str, Any] | None = None  # a file's other keys, such as confidence
