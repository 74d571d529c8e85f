"""Rooms, doorways and storeys in the graph file."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import shapely
from pydantic import AfterValidator, Field

from scene_graph_ros.errors import InputError
from scene_graph_ros.graph.building import UNTYPED, Doorway, Room, Storey
from scene_graph_ros.graph.records import Coordinate, Coordinates, Extent, Id, OpenRecord
from scene_graph_ros.graph.vocabulary import spelling
from scene_graph_ros.limits import MAX_NODES
from scene_graph_ros.validation import Record, validated

if TYPE_CHECKING:
    from scene_graph_ros.graph.model import SceneGraph

LAYERS = ('storeys', 'rooms', 'doorways')
_Ring = Annotated[tuple[tuple[Coordinate, Coordinate], ...], Field(min_length=3)]


class _Storey(OpenRecord):
    id: Id
    elevation: Coordinate = 0.0
    height: Extent | None = None


class _Room(OpenRecord):
    id: Id
    label: Annotated[str, AfterValidator(spelling)] = UNTYPED
    outline: _Ring
    storey: Id | None = None
    holes: tuple[_Ring, ...] = ()
    confidence: float | None = Field(None, ge=0, le=1)


class _Doorway(OpenRecord):
    id: Id
    rooms: tuple[Id, Id]
    center: Coordinates
    width: Extent
    yaw: float = 0.0
    node: Id | None = None
    landing: Coordinates | None = None


class _Building(Record):
    rooms: list[_Room] = Field(max_length=MAX_NODES)
    doorways: list[_Doorway] = Field([], max_length=MAX_NODES)
    storeys: list[_Storey] = Field([], max_length=MAX_NODES)


def decode_building(
    extra: dict[str, Any], nodes: set[int]
) -> tuple[list[Room], list[Doorway], list[Storey]]:
    """Take the three lists out of a file's other keys.

    Users' files may have `rooms` of their own. Unless one has an outline, all three stay theirs.
    """
    keys = {str(key).strip().lower(): key for key in extra}
    given = extra.get(keys.get('rooms', ''))
    if not (isinstance(given, list) and any(map(_has_outline, given))):
        return [], [], []
    ours = [key for key in extra if str(key).strip().lower() in LAYERS]
    building = validated(_Building, {key: extra.pop(key) for key in ours})
    rooms = [Room(**_fields(one)) for one in building.rooms]
    doorways = [Doorway(**_fields(one)) for one in building.doorways]
    storeys = [Storey(**_fields(one)) for one in building.storeys]

    room_ids, storey_ids = _ids('rooms', rooms), _ids('storeys', storeys)
    _ids('doorways', doorways)
    for room in rooms:
        _check_named(f'room {room.id}', 'storey', room.storey, storey_ids)
        if not room.polygon.is_valid:
            reason = shapely.is_valid_reason(room.polygon).lower()
            raise InputError(f'the outline of room {room.id} is not a simple polygon: {reason}')
    for doorway in doorways:
        _check_named(f'doorway {doorway.id}', 'node', doorway.node, nodes)
        for side in doorway.rooms:
            _check_named(f'doorway {doorway.id}', 'room', side, room_ids)
    return rooms, doorways, storeys


def _has_outline(room: Any) -> bool:
    return isinstance(room, Mapping) and any(str(k).strip().lower() == 'outline' for k in room)


def _fields(record: OpenRecord) -> dict[str, Any]:
    known = {name: getattr(record, name) for name in type(record).model_fields}
    return {**known, 'extra': dict(record.model_extra or {})}


def _ids(name: str, layer: Iterable[Room | Doorway | Storey]) -> set[int]:
    counts = Counter(one.id for one in layer)
    if twice := [i for i, count in counts.items() if count > 1]:
        raise InputError(f'two {name} have the id {twice[0]}; give each its own')
    return set(counts)


def _check_named(who: str, kind: str, named: int | None, known: set[int]) -> None:
    if named is not None and named not in known:
        raise InputError(f'{who} names {kind} {named}, which is not there; add or drop it')


def encode_building(graph: 'SceneGraph') -> dict[str, Any]:
    """The three lists, or nothing for a graph that has no rooms."""
    if not graph.rooms:
        return {}
    return {name: list(map(_encode, getattr(graph, name))) for name in LAYERS}


def _encode(one: Room | Doorway | Storey) -> dict[str, Any]:
    values = {field.name: getattr(one, field.name) for field in fields(one)}
    extra = values.pop('extra')
    plain = {key: _plain(value) for key, value in values.items()}
    return {**{key: value for key, value in plain.items() if value not in (None, [])}, **extra}


def _plain(value: Any) -> Any:
    if isinstance(value, (tuple, list, np.ndarray)):
        return list(map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value
