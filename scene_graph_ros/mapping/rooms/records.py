"""The building in the map file."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
import shapely

from scene_graph_ros.errors import InputError
from scene_graph_ros.files import PathLike, npz_file
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.graph.building import Storey, ring
from scene_graph_ros.limits import MAX_COORDINATE
from scene_graph_ros.mapping.rooms.floor import CELL
from scene_graph_ros.mapping.rooms.identities import Identities
from scene_graph_ros.mapping.rooms.stairs import Stairs
from scene_graph_ros.mapping.rooms.storey_plan import Region, StoreyPlan
from scene_graph_ros.mapping.rooms.tiles import Span, Tiles
from scene_graph_ros.mapping.rooms.tracker import BuildingState
from scene_graph_ros.mapping.saving import storage

VERSION = 1
_GRIDS, _COUNTERS = ('walls', 'floor'), ('room_ids', 'doorway_ids')


def encode(building: BuildingState) -> dict[str, Array]:
    data: dict[str, Any] = {
        'version': VERSION,
        'next_storey': building.next_storey,
        'stairs': list(building.stairs.items()),
        **{name: vars(getattr(building, name)) for name in _COUNTERS},
        'plans': [
            {
                'storey': asdict(p.storey),
                'cuts': p.cuts.tolist(),
                'regions': list(map(vars, p.regions)),
            }
            for p in building.plans
        ],
    }
    text = json.dumps(data, default=lambda shape: shape.wkb_hex)
    arrays = {'building': np.frombuffer(text.encode(), np.uint8)}
    for i, plan in enumerate(building.plans):
        for name in _GRIDS:
            arrays[f'{name}_{i}_keys'], arrays[f'{name}_{i}_cells'] = getattr(plan, name).arrays()
    return arrays


def read(path: PathLike) -> BuildingState | None:
    """That of a map file; None if the map is from before rooms were kept."""
    with npz_file(path, storage.FORMAT, storage.VERSION, storage.MAX_BYTES) as (_, arrays):
        if 'building' not in arrays:
            return None
        data = json.loads(arrays['building'].tobytes())
        if data['version'] > VERSION:
            raise InputError(f'its rooms are of version {data["version"]}; upgrade scene_graph_ros')
        plans = [
            StoreyPlan(
                Storey(**plan['storey']),
                Tiles.from_arrays(arrays[f'walls_{i}_keys'], arrays[f'walls_{i}_cells']),
                Tiles.from_arrays(arrays[f'floor_{i}_keys'], arrays[f'floor_{i}_cells']),
                np.array(plan['cuts'], np.int64).reshape(-1, 6),
                tuple(map(_region, plan['regions'])),
            )
            for i, plan in enumerate(data['plans'])
        ]
        stairs = {
            i: Stairs(tuple(a), tuple(b), width, yaw, ring(outline))
            for i, (a, b, width, yaw, outline) in data['stairs']
        }
        rooms, doorways = (_identities(data[name]) for name in _COUNTERS)
        return BuildingState(tuple(plans), stairs, rooms, doorways, int(data['next_storey']))


def _region(saved: dict[str, Any]) -> Region:
    span, outline = Span(*map(int, saved['span'])), shapely.from_wkb(saved['outline'])
    if max(map(abs, span)) * CELL > MAX_COORDINATE or not (outline.is_valid and outline.exterior):
        raise ValueError('its rooms are out of range')
    views = {str(name): float(cosine) for name, cosine in saved['views'].items()}
    return Region(
        int(saved['id']), span, int(saved['cells']), outline, views, bool(saved['entered'])
    )


def _identities(saved: dict[str, Any]) -> Identities:
    retired = tuple(
        (int(i), int(own), shapely.from_wkb(shape)) for i, own, shape in saved['retired']
    )
    return Identities(int(saved['next_id']), retired)
