"""Corrections in the map file, as two arrays: their JSON, and all their anchors' numbers."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from scene_graph_ros.errors import InputError
from scene_graph_ros.files import PathLike, npz_file
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.graph.records import Id
from scene_graph_ros.limits import MAX_COORDINATE
from scene_graph_ros.mapping.corrections.anchors import Anchor
from scene_graph_ros.mapping.corrections.model import MAX_CORRECTIONS, Correction
from scene_graph_ros.mapping.saving import storage
from scene_graph_ros.validation import Record, validated

VERSION = 1
Count = Annotated[int, Field(ge=0)]


class _Anchor(Record):
    label: str
    id: Id
    spare: Id
    follows: Id
    lengths: tuple[Annotated[int, Field(gt=0)], Count, Count]  # of its points, others and look


class _Correction(Record):
    number: int
    op: Literal['rename', 'merge', 'split', 'delete', 'support']
    text: str
    label: str
    teach: bool
    predicate: str
    undone: Count
    anchors: list[_Anchor] = Field(min_length=1)


class _Corrections(Record):
    version: int
    corrections: list[_Correction] = Field(max_length=MAX_CORRECTIONS)


def encode(corrections: Sequence[Correction]) -> dict[str, Array]:
    rows, numbers = [], [np.empty(0)]
    for correction in corrections:
        anchors = []
        for one in correction.anchors:
            arrays = one.points, one.others, np.empty(0) if one.look is None else one.look
            numbers += [array.ravel() for array in arrays]
            plain = {name: getattr(one, name) for name in ('label', 'id', 'spare', 'follows')}
            anchors.append({**plain, 'lengths': [array.size for array in arrays]})
        rows.append({**vars(correction), 'anchors': anchors})
    text = json.dumps({'version': VERSION, 'corrections': rows})
    return {'corrections': np.frombuffer(text.encode(), np.uint8), 'anchors': np.hstack(numbers)}


def read(path: PathLike, model: str) -> list[Correction]:
    """The corrections in a map file. Their embeddings are kept only if `model` made them."""
    with npz_file(path, storage.FORMAT, storage.VERSION, storage.MAX_BYTES) as (state, arrays):
        if 'corrections' not in arrays:
            return []
        return _decode(arrays, state['graph'].get('embedding_model') == model)


def _decode(arrays: Mapping[str, Array], looks: bool) -> list[Correction]:
    data = json.loads(arrays['corrections'].tobytes())
    if data['version'] > VERSION:
        raise InputError(
            f'its corrections are of version {data["version"]}, which is newer than {VERSION}; '
            'upgrade scene_graph_ros'
        )
    rows, numbers = validated(_Corrections, data).corrections, arrays['anchors'].astype(float)
    ends = np.cumsum([0, *(n for row in rows for one in row.anchors for n in one.lengths)])
    if ends[-1] != len(numbers) or not (abs(numbers) < MAX_COORDINATE).all():
        raise ValueError('its anchors are out of range')
    pieces, corrections = iter(np.split(numbers, ends[1:])), []
    for row in rows:
        anchors = []
        for one in row.anchors:
            points, others, look = (next(pieces) for _ in one.lengths)
            kept = look.astype(np.float32) if looks and len(look) else None
            surfaces = points.reshape(-1, 3), others.reshape(-1, 3)
            anchors.append(Anchor(*surfaces, one.label, kept, one.id, one.spare, one.follows))
        corrections.append(Correction(**{**dict(row), 'anchors': anchors}))
    return corrections
