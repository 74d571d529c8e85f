"""The units and number types that lengths come in."""

import numpy as np

from scene_graph_ros.geometry.arrays import Points, thin
from scene_graph_ros.limits import MAX_COORDINATE

LENGTH_UNITS = {'feet': 3.28084, 'inches': 39.3701, 'centimetres': 100, 'millimetres': 1000}
# Units to a metre in depth images: REP 118's two, the L515's, TUM's, Replica's, the D405's.
DEPTH_SCALES = (1, 100, 1000, 4000, 5000, 6553.5, 10_000)
COARSE_STEP = 0.03  # metres; more than a voxel


def float32_damage(points: Points) -> str:
    """A message if (N, 3) coordinates are so large that float32 has rounded them; else empty."""
    sample = thin(points, 1000)
    sample = sample[(abs(sample) < MAX_COORDINATE).all(axis=1)]
    if len(sample) == 0:
        return ''
    single = sample.astype(np.float32)
    steps = np.spacing(np.median(abs(single), axis=0))
    # Text keeps only some decimals of a float32, and a constant says nothing.
    rounded = (abs(single - sample) <= steps / 8).all(axis=0) & (np.ptp(sample, axis=0) > 0)
    if (step := (steps * rounded).max()) < COARSE_STEP:
        return ''
    return (
        f'the coordinates are float32 and so far from the origin (UTM?) that they are rounded to '
        f'{step:.2g} m; export them again as float64, or relative to a local origin'
    )
