"""The map's cloud as a file."""

import numpy as np

from scene_graph_ros.geometry.arrays import Colors, Ids, Points


def labelled_ply(points: Points, colors: Colors, ids: Ids) -> bytes:
    """A binary PLY whose `node` property is the id in graph.json, or 0."""
    scalar, dtype = ('double', '<f8') if abs(points).max(initial=0) > 1e4 else ('float', '<f4')
    rows = np.empty(len(points), [('xyz', dtype, 3), ('rgb', 'u1', 3), ('node', '<i4')])
    rows['xyz'], rows['rgb'], rows['node'] = points, colors, ids
    header = [
        'ply',
        'format binary_little_endian 1.0',
        f'element vertex {len(rows)}',
        *(f'property {scalar} {axis}' for axis in 'xyz'),
        *(f'property uchar {channel}' for channel in ('red', 'green', 'blue')),
        'property int node',
        'end_header\n',
    ]
    return '\n'.join(header).encode() + rows.tobytes()
