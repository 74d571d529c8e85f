"""Free space and submaps in the map file, so that a loop can be closed after a restart."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from scene_graph_ros.fusion.free_space import Fan
from scene_graph_ros.fusion.submaps import Submap
from scene_graph_ros.fusion.voxels import VoxelMap
from scene_graph_ros.geometry.arrays import Array, Points, Records
from scene_graph_ros.limits import MAX_COORDINATE

_POSED = [('rows', 'i8'), ('scan', 'i8'), ('map_T_sensor', 'f8', (4, 4))]
_FAN, _SUBMAP = np.dtype(_POSED), np.dtype([*_POSED, ('travel', 'f8'), ('reach', 'f8')])


def encode(grid: VoxelMap) -> dict[str, Array]:
    free_space, submaps = grid.free_space, grid.submaps
    corners, bits = free_space.tiles()
    fans, recent = free_space.fans, submaps.recent
    return {
        'free_corners': corners,
        'free_bits': bits,
        'free_fixed': free_space.fixed,
        'fans': np.array([(len(f.ends), f.scan, f.map_T_sensor) for f in fans], _FAN),
        'fan_ends': _stacked([fan.ends for fan in fans]),
        'submaps': np.array(
            [(len(s.points), s.scan, s.map_T_sensor, s.travel, s.reach) for s in recent], _SUBMAP
        ),
        'submap_points': _stacked([one.points for one in recent]),
        'submap_normals': _stacked([one.normals for one in recent]),
        'submap_scans': np.array([submaps.first_scan, submaps.uncorrected]),
        'map_T_odom': np.array([] if submaps.map_T_odom is None else submaps.map_T_odom),
    }


def restore(grid: VoxelMap, arrays: Mapping[str, Array], scans: int) -> None:
    """Fill in a grid that was fused from this many scans."""
    corners, bits, submaps = arrays['free_corners'], arrays['free_bits'], grid.submaps
    fans = [Fan(*row) for row in _split(arrays['fans'].astype(_FAN), scans, arrays['fan_ends'])]
    grid.free_space.restore(corners, bits, arrays['free_fixed'], fans)
    patches = arrays['submap_points'], arrays['submap_normals']
    submaps.recent.extend(
        Submap(*row) for row in _split(arrays['submaps'].astype(_SUBMAP), scans, *patches)
    )
    submaps.first_scan, submaps.uncorrected = arrays['submap_scans'].clip(0, scans).tolist()
    if len(map_T_odom := arrays['map_T_odom']):
        submaps.map_T_odom = _checked(map_T_odom.reshape(4, 4))


def _stacked(parts: Sequence[Points]) -> Points:
    return np.concatenate([np.zeros((0, 3), np.float16), *parts])


def _split(table: Records, scans: int, *stacks: Points) -> Iterator[tuple[Any, ...]]:
    """The fields of each record, followed by its own rows of each stack."""
    ends = np.cumsum(table['rows'])
    in_order = (np.diff([-1, *table['scan'], scans]) > 0).all() and (table['rows'] >= 0).all()
    if not in_order or any(stack.shape != (table['rows'].sum(), 3) for stack in stacks):
        raise ValueError('its submaps are out of range')
    columns = [_checked(table[name]) for name in (table.dtype.names or ())[2:]]
    parts = [np.split(_checked(stack), ends)[:-1] for stack in stacks]
    return zip(table['scan'].tolist(), *columns, *parts, strict=True)


def _checked(values: Array) -> Array:
    if not abs(values).max(initial=0).item() < MAX_COORDINATE:
        raise ValueError('its submaps are out of range')
    return np.ascontiguousarray(values)
