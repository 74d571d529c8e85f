"""Connected components of a few linked things."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from scene_graph_ros.geometry.arrays import Ids, Indices


def components(count: int, a: Indices, b: Indices) -> Ids:
    """The number of each thing's component, where each of `a` is linked to that of `b`."""
    links = coo_array((np.ones(len(a)), (a, b)), (count, count))
    return np.asarray(connected_components(links, directed=False)[1])
