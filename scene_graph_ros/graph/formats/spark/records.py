"""The nodes and edges of Spark-DSG's JSON."""

import builtins
import math
from collections.abc import Sequence, ValuesView
from typing import Any

from pydantic import field_validator, model_validator
from pydantic_core import PydanticUseDefault

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.records import Coordinates, Extent, Extents
from scene_graph_ros.validation import Record

OURS = 'scene_graph_ros'  # the key in each `metadata` for what Spark-DSG has no field for
_INDEX_BITS = 56  # a node's id is a letter, then an index
LAYERS = {'AGENTS': 2, 'OBJECTS': 2, 'PLACES': 3, 'ROOMS': 4, 'BUILDINGS': 5}
IDENTITY = {'w': 1.0, 'x': 0.0, 'y': 0.0, 'z': 0.0}
NO_LABEL = 2**32 - 1


class _Turn(Record):
    w: float = 1
    x: float = 0
    y: float = 0
    z: float = 0


class _Bounds(Record):
    type: str = 'INVALID'
    dimensions: Extents | None = None
    min: Coordinates | None = None  # before version 1.0.3
    max: Coordinates | None = None
    world_P_center: Coordinates = (0, 0, 0)
    world_R_center: _Turn = _Turn()

    @model_validator(mode='before')
    @classmethod
    def _none_if_unusable(cls, data: Any) -> Any:
        """An invalid box may hold anything, and NaN is written as null."""
        if not isinstance(data, dict):
            return data
        parts = [v.values() if isinstance(v, dict) else v for v in data.values()]
        unknown = any(None in part for part in parts if isinstance(part, list | ValuesView))
        return {} if unknown or data.get('type') in (None, 'INVALID') else data


class Attributes(Record):
    type: str = ''
    name: str = ''
    semantic_label: int = -1
    bounding_box: _Bounds = _Bounds()
    position: Coordinates = (0, 0, 0)
    distance: Extent = 0  # of a place, to the nearest obstacle
    metadata: dict[str, Any] | None = None

    @field_validator('position', 'distance', mode='wrap')
    @classmethod
    def _default_if_unusable(cls, value: Any, check: Any) -> Any:
        """A node that has no position yet holds NaN, which is written as null."""
        if value is None or (isinstance(value, list) and None in value):
            raise PydanticUseDefault
        return check(value)

    def ours(self, kind: builtins.type) -> Any:
        value = (self.metadata or {}).get(OURS)
        return value if isinstance(value, kind) else kind()

    def label(self, classes: dict[int, str]) -> str:
        """The class in Hydra's label space, or else `name`, which may be only a symbol."""
        name = '' if self.name.endswith(')') and self.name[1:2] == '(' else self.name
        return classes.get(self.semantic_label) or name


class _Node(Record):
    id: int
    layer: int = 0
    partition: int = 0
    attributes: dict[str, Any]

    @property
    def is_object(self) -> bool:
        kind = str(self.attributes.get('type'))
        return 'Object' in kind or (self.layer == LAYERS['OBJECTS'] and 'Semantic' in kind)


class _Edge(Record):
    source: int
    target: int
    info: Attributes = Attributes()


class Metadata(Record):
    labelspaces: dict[str, list[tuple[int, str]]] = {}
    scene_graph_ros: dict[str, Any] = {}


class File(Record):
    nodes: list[_Node]
    edges: list[_Edge] = []
    metadata: Metadata | None = None


def symbol(letter: str, index: int) -> int:
    if not 0 <= index < 1 << _INDEX_BITS:
        raise InputError(f'Spark-DSG needs ids from 0 to 2**{_INDEX_BITS} - 1, not {index}')
    return ord(letter) << _INDEX_BITS | index


def indices(symbols: list[int]) -> Sequence[int]:
    """Integer ids for a layer's symbols. The letter of O(12) is dropped if ids stay unique."""
    found = [one % (1 << _INDEX_BITS) for one in symbols]
    return found if len(set(found)) == len(found) else range(len(found))


def attributes(
    kind: str,
    name: str = '',
    box: Box | None = None,
    color: tuple[int, int, int] = (0, 0, 0),
    ours: Any = None,
) -> dict[str, Any]:
    """What every kind of semantic node has."""
    solid = box or Box((0, 0, 0), (0, 0, 0))
    return {
        'type': f'{kind}NodeAttributes',
        'name': name,
        'semantic_label': NO_LABEL,
        'semantic_feature': {'rows': 0, 'cols': 0, 'data': None},
        'position': list(solid.center),
        'bounding_box': {
            'type': 'RAABB' if box else 'INVALID',
            'dimensions': list(solid.size),
            'world_P_center': list(solid.center),
            'world_R_center': {
                **IDENTITY,
                'w': math.cos(solid.yaw / 2),
                'z': math.sin(solid.yaw / 2),
            },
        },
        'color': dict(zip('rgba', (*color, 255), strict=True)),
        'last_update_time_ns': 0,
        'is_active': False,
        'is_predicted': False,
        'metadata': {OURS: ours} if ours else {},
    }


def node(node_id: int, layer: str, own: dict[str, Any]) -> dict[str, Any]:
    return {'id': node_id, 'layer': LAYERS[layer], 'partition': 0, 'attributes': own}


def edge(source: int, target: int, ours: Any = None) -> dict[str, Any]:
    info = {'type': 'EdgeAttributes', 'weight': 1.0, 'weighted': False}
    return {
        'source': source,
        'target': target,
        'info': {**info, 'metadata': {OURS: ours} if ours else {}},
    }
