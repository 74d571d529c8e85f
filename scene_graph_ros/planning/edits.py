"""Edits as users write them, and with their names resolved to ids."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from scene_graph_ros.errors import InputError, unknown
from scene_graph_ros.files import PathLike, read_yaml, reading
from scene_graph_ros.geometry.box import Vector
from scene_graph_ros.graph.building import Room
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.predicates import predicate_named
from scene_graph_ros.graph.vocabulary import plain, spelling
from scene_graph_ros.language.commands import Sentence
from scene_graph_ros.language.descriptions import Description
from scene_graph_ros.language.destinations import Command
from scene_graph_ros.language.lexicon import DESTINATIONS, PLACES
from scene_graph_ros.language.references import Resolver
from scene_graph_ros.limits import MAX_COORDINATE, MAX_EDITS, check_limit
from scene_graph_ros.planning.ids import unused_ids
from scene_graph_ros.validation import Record, validated

OPS = ('relate', 'unrelate', 'add', 'remove', 'replace')
_Side = Annotated[float, Field(gt=0, le=20)]
_Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Aim = tuple[float, float, float, float]  # a box's centre and yaw


def _op(given: object) -> str:
    if (op := plain(str(given))) not in OPS:
        raise ValueError(unknown('op', str(given), OPS))
    return op


class _Written(Record):
    model_config = ConfigDict(extra='forbid', coerce_numbers_to_str=True)

    op: Annotated[str, BeforeValidator(_op)]
    subject: str = ''
    predicate: str = ''
    object: str = ''
    label: str = ''
    size: tuple[_Side, _Side, _Side] | None = None
    at: tuple[_Coordinate, _Coordinate, _Coordinate, _Coordinate] | None = None
    room: str = ''

    @model_validator(mode='after')
    def _complete(self) -> '_Written':
        related = ['predicate', 'object'] * (
            (self.op.endswith('relate') and not self.room) or bool(self.predicate or self.object)
        )
        needed = {'add': ['label'], 'replace': ['subject', 'label']}.get(
            self.op, ['subject']
        ) + related
        given = [key for key in ('subject', 'predicate', 'object', 'label') if getattr(self, key)]
        if set(given) != set(needed) or (related and self.op == 'remove'):
            raise ValueError(
                f'{self.op} takes {", ".join(needed[:1] if self.op == "remove" else needed)}'
            )
        if self.size and self.op in ('unrelate', 'remove'):
            raise ValueError(f'{self.op} takes no size')
        if self.room and (related or self.op not in ('relate', 'add')):
            raise ValueError('relate and add take a room in place of a predicate and an object')
        if self.at and self.op == 'remove':
            raise ValueError('remove takes no place')
        return self


class Edit(NamedTuple):
    """One edit. For `add`, `subject` is the new node's id. `text` is how errors name it.

    With `at`, the subject takes the valid place that is nearest to that one.
    """

    op: str
    subject: int
    predicate: str
    object: int | None
    label: str
    size: tuple[float, float, float] | None
    text: str
    at: Aim | None = None
    room: int | None = None  # that the subject is to be in

    def to_dict(self) -> dict[str, Any]:
        """As an edit file has it."""
        given = self._replace(text='')._asdict()
        given |= {key: list(given[key]) for key in ('size', 'at') if given[key]}
        kept = {key: value for key, value in given.items() if value not in ('', None)}
        return {key: value for key, value in kept.items() if (self.op, key) != ('add', 'subject')}


def edit_about(
    op: str, subject: Node, predicate: str = '', other: Node | None = None, label: str = ''
) -> Edit:
    words = [
        op,
        f'{subject.label} {subject.id}',
        f'with {label}' * (op == 'replace'),
        predicate,
        f'{other.label} {other.id}' if other else '',
    ]
    text = ' '.join(filter(None, words))
    return Edit(op, subject.id, predicate, other.id if other else None, label, None, text)


class _File(Record):
    model_config = ConfigDict(extra='forbid')

    edits: list[Any]


def read_edits(path: PathLike) -> list[Any]:
    """A YAML list of edits, alone or under `edits`."""
    with reading(path):
        data = read_yaml(path, MAX_EDITS, 'edits')
        if isinstance(data, dict) and 'edits' in (plain(str(key)) for key in data):
            data = validated(_File, data).edits
        if not isinstance(data, list):
            raise InputError('edits are a YAML list, such as "- cup on table"')
        return data


def resolved(graph: SceneGraph, edits: Iterable[Mapping[str, Any] | str]) -> list[Edit]:
    """Each edit may name what an earlier one added, and nothing that one removed."""
    edits = [edits] if isinstance(edits, str | Mapping) else list(edits)
    check_limit(len(edits), MAX_EDITS, 'edits')
    editing = _Editing(graph)
    for number, given in enumerate(edits, start=1):
        try:
            if isinstance(given, str):
                sentence = Sentence(given, editing.scene)
                while sentence:
                    editing.apply(sentence.next(editing.scene))
            else:
                written = validated(_Written, given)
                editing.apply(_commands(written, editing.scene), written.size, written.at)
        except InputError as error:
            raise InputError(f'edit {number}: ' * (len(edits) > 1) + str(error)) from error
    return editing.edits


def _commands(edit: _Written, scene: Resolver) -> list[Command]:
    word = plain(edit.predicate)
    predicate = word and predicate_named((PLACES | DESTINATIONS).get(word, word))
    other = scene.meant(replace(scene.read_text(edit.object), count=1))[0] if edit.object else None
    subjects = scene.meant(scene.read_text(edit.subject)) if edit.subject else [None]
    room = f'room {edit.room}' if edit.room.isdigit() else edit.room
    place = scene.room(scene.read_text(room)) if room else other
    return [Command(edit.op, subject, predicate, place, edit.label) for subject in subjects]


class _EditedScene(Resolver):
    """What some edits have left of a graph. Its unnamed nodes may be named by their look."""

    def __init__(self, left: SceneGraph, original: SceneGraph, edits: Sequence[Edit]) -> None:
        super().__init__(left)
        self.original, self._edits = original, edits

    def resembling(self, wanted: Description) -> list[Node]:
        if all(node.embedding is None for node in self.original.nodes):
            return []
        from scene_graph_ros.language.search import index_of

        changed = {edit.subject for edit in self._edits if edit.op in ('remove', 'replace')}
        return [node for node in index_of(self.original).surely(wanted) if node.id not in changed]


class _Editing:
    """The edits so far, and the things that the next one may name."""

    def __init__(self, graph: SceneGraph) -> None:
        self.edits: list[Edit] = []
        self.scene = _EditedScene(graph, graph, self.edits)
        self._fresh = unused_ids(node.id for node in graph.nodes)

    def apply(
        self, commands: list[Command], size: Vector | None = None, at: Aim | None = None
    ) -> None:
        check_limit(len(self.edits) + len(commands), MAX_EDITS, 'edits')
        graph, mentioned = self.scene.graph, self.scene.mentioned
        nodes, added = {node.id: node for node in graph.nodes}, []
        for op, given, predicate, place, name in commands:
            room, other = (place, None) if isinstance(place, Room) else (None, place)
            label = spelling(name)
            subject = given or Node(next(self._fresh), label)
            if other and other.id == subject.id:
                raise InputError(f'{subject.label} {subject.id} cannot be related to itself')
            if given and given.id not in nodes:
                raise InputError(f'{given.label} {given.id} has been removed')
            edit = edit_about(op, subject, predicate, other, label)
            if room:
                edit = edit._replace(text=f'{edit.text} in {room.title}', room=room.id)
            self.edits.append(edit._replace(size=size, at=at))
            if op == 'remove':
                del nodes[subject.id]
            elif label:
                nodes[subject.id] = Node(subject.id, label)
                added.append(nodes[subject.id])
        if added or len(nodes) < len(graph.nodes):
            left = replace(graph.among(nodes), nodes=list(nodes.values()))
            self.scene = _EditedScene(left, self.scene.original, self.edits)
            self.scene.mentioned = added or mentioned
