"""A correction as the user requests it, as it is stored, and as it turned out."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import ConfigDict, Field, field_validator, model_validator

from scene_graph_ros.errors import unknown
from scene_graph_ros.graph.predicates import PREPOSITIONS, SUPPORT
from scene_graph_ros.graph.records import Coordinates, Id
from scene_graph_ros.graph.schema import BoxRecord
from scene_graph_ros.graph.vocabulary import plain, spelling
from scene_graph_ros.mapping.corrections.anchors import Anchor
from scene_graph_ros.names import check_name
from scene_graph_ros.validation import Record

MAX_CORRECTIONS, MAX_NODES = 2000, 100  # in a map, and in one correction
# The fewest and the most nodes of each op, and the other keys that it takes.
OPS = {
    'rename': (1, MAX_NODES, ('label', 'teach')),
    'merge': (2, MAX_NODES, ('label', 'teach')),
    'split': (1, 1, ('label', 'teach', 'point', 'normal', 'box')),
    'delete': (1, MAX_NODES, ()),
    'support': (2, 2, ('predicate',)),
    'undo': (0, 0, ('number',)),
    'redo': (0, 0, ('number',)),
}


class Request(Record):
    """One correction, in the ids of the newest graph."""

    model_config = ConfigDict(extra='forbid')

    op: str
    nodes: list[Id] = []
    label: str = ''
    teach: bool = True
    predicate: str = ''
    point: Coordinates | None = None
    normal: Coordinates | None = None
    box: BoxRecord | None = None
    number: int = Field(0, ge=0)

    @field_validator('op')
    @classmethod
    def _known_op(cls, op: str) -> str:
        if plain(op) not in OPS:
            raise ValueError(unknown('correction', op, OPS))
        return plain(op)

    @field_validator('label')
    @classmethod
    def _one_line(cls, label: str) -> str:
        if label:
            check_name(label, 'a node')
        return spelling(label.strip())

    @field_validator('predicate')
    @classmethod
    def _a_support(cls, text: str) -> str:
        if plain(text) in ('', 'on'):  # the class and the holder decide how
            return ''
        if (name := PREPOSITIONS.get(plain(text), plain(text))) not in SUPPORT:
            raise ValueError(f'{text!r:.60} is not a support; use {", ".join(sorted(SUPPORT))}')
        return name

    @model_validator(mode='after')
    def _complete(self) -> 'Request':
        least, most, keys = OPS[self.op]
        if len(set(self.nodes)) < len(self.nodes):
            raise ValueError(f'{self.op} names a node twice')
        if not least <= len(self.nodes) <= most:
            wanted = (
                f'{least} to {most} nodes' if least < most else f'{least} node' + 's' * (least != 1)
            )
            raise ValueError(f'{self.op} takes {wanted}, not {len(self.nodes)}')
        if unused := self.model_dump(exclude_defaults=True).keys() - {'op', 'nodes', *keys}:
            raise ValueError(f'{self.op} takes no {" or ".join(sorted(unused))}')
        if self.op == 'rename' and not self.label:
            raise ValueError('rename needs a label')
        if bool(self.point) != bool(self.normal) or (self.point and self.box):
            raise ValueError('split by a point and a normal, or by a box, or give neither')
        if self.normal and not any(self.normal):
            raise ValueError('the normal of a split must not be zero')
        return self


@dataclass(eq=False)
class Correction:
    """A request with anchors in place of its ids. A split's are the rest, and then the part."""

    number: int
    op: str
    text: str
    anchors: list[Anchor]
    label: str = ''
    teach: bool = True
    predicate: str = ''
    undone: int = 0  # from 1, in the order of undoing


class Outcome(NamedTuple):
    """`ids` are the nodes that came of a correction. An `unmatched` one finds its thing gone."""

    number: int
    op: str
    text: str
    ids: tuple[int, ...]
    state: Literal['applied', 'unmatched', 'undone']

    def __str__(self) -> str:
        note = {'undone': ' (undone)', 'unmatched': ' (its thing is not in the map now)'}
        return f'{self.number}. {self.text}{note.get(self.state, "")}'
