"""Where a sentence sends a thing, and the commands that put it there."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from scene_graph_ros.errors import InputError
from scene_graph_ros.graph.building import Room
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import Kind
from scene_graph_ros.language.descriptions import Description
from scene_graph_ros.language.phrasings import PREPOSITIONS
from scene_graph_ros.language.references import Resolver
from scene_graph_ros.language.relations import related

_RELATIVE = ('other', 'nearest', 'closest', 'nearer', 'closer')
_ONTO = ('standing on', 'standing in', 'to')


class Command(NamedTuple):
    """An edit whose names are resolved. An `add` has no subject, and a room no predicate."""

    op: str
    subject: Node | None = None
    predicate: str = ''
    object: Node | Room | None = None
    label: str = ''


class Destination(NamedTuple):
    """Where an object should go. `beside` is the lamp in `on the desk next to the lamp`."""

    preposition: str
    place: Node | Room
    negated: bool = False
    beside: Node | None = None

    def __str__(self) -> str:
        return f'{self.preposition} {self.place.label} {self.place.id}'

    def commands(self, node: Node) -> list[Command]:
        op, place = 'unrelate' if self.negated else 'relate', self.place
        if isinstance(place, Node):
            predicate = _predicate(node.kind, self.preposition, place.kind)
            beside = [Command(op, node, 'close by', self.beside)] if self.beside else []
            return [Command(op, node, predicate, place), *beside]
        if self.negated or self.preposition not in ('in', 'into', 'to', 'inside', 'inside of'):
            raise InputError(
                f'a thing can only be put in {place.title}, such as "to {place.title}"'
            )
        return [Command(op, node, '', place)]


def destination(
    scene: Resolver, preposition: str, wanted: Description, things: Sequence[Node], holder: str = ''
) -> Destination:
    """The one place that the words mean, for these things.

    `holder` is the noun that was last said of a place: `from the big table to the small one`.
    """
    wanted, onto = replace(wanted, count=1), PREPOSITIONS.get(preposition) in _ONTO
    if scene.is_room(wanted):
        return Destination(preposition, scene.room(wanted))
    if wanted.noun == 'other':
        wanted = replace(wanted, noun='one', modifiers=(*wanted.modifiers, 'other'))
    if wanted.noun == 'one' and holder and (onto or not things):
        wanted = replace(wanted, noun=holder)
    elif wanted.noun == 'one' and things:
        wanted = replace(wanted, noun=things[0].kind.name)
    place = scene.counted(wanted, _places(scene, wanted, things))[0]
    beside: list[Node] = []
    if onto and wanted.anchor and wanted.relation == 'close by' and not wanted.negated:
        beside = related(scene.graph, scene.candidates(wanted.anchor), 'standing on', [place])
        beside = [node for node in beside if node not in things]
    return Destination(preposition, place, beside=beside[0] if len(beside) == 1 else None)


def _places(scene: Resolver, wanted: Description, things: Sequence[Node]) -> list[Node]:
    """The candidate places. `the other table` is relative to the objects being moved."""
    if things and (relative := set(wanted.modifiers).intersection(_RELATIVE)):
        kept = tuple(word for word in wanted.modifiers if word not in relative)
        found = scene.candidates(replace(wanted, modifiers=kept))
        if 'other' not in relative:
            return related(scene.graph, found, 'nearest', things)
        supports = scene.graph.supports()
        own = {i for node in things for i in (node.id, *supports.get(node.id, ())[2:3])}
        others = [node for node in found if node.id not in own]
        return others if len(others) < len(found) else scene.candidates(wanted)
    found = scene.candidates(wanted)
    if len(found) > 1 and len(things) == 1:  # in `cup 9 next to the cup`, the other is meant
        found = [node for node in found if node.id != things[0].id]
    if len(found) > 1 and all(node.label == 'floor' for node in found) and things:
        found = related(scene.graph, found, 'nearest', things)
    return found


def _predicate(thing: Kind, preposition: str, place: Kind) -> str:
    """The predicate for a preposition. `to the table` puts a cup on it, and a chair near it."""
    predicate = PREPOSITIONS.get(preposition, 'close by')
    if preposition in ('on', 'onto', 'to') and place.name in ('wall', 'ceiling'):
        return 'hanging on' if predicate != 'to' or thing.on[:1] == (place.name,) else 'close by'
    if predicate != 'to':
        return predicate
    if place.is_a('floor') or place.is_a('carpet'):
        return 'standing on'
    if thing.on[:1] == ('floor',) and not thing.is_a('container') and not thing.is_a('item'):
        return 'close by'
    if place.is_a('container') or place.is_a('sink'):
        return 'standing in'
    return 'standing on' if place.is_a('furniture') or place.holds == 'top' else 'close by'
