"""Compiling the kernels of localization ahead of the first query."""

import numpy as np

from scene_graph_ros.catalogue.layouts import layouts
from scene_graph_ros.localization.alignment.registration import align
from scene_graph_ros.localization.alignment.structure import propose
from scene_graph_ros.localization.outline import Outline
from scene_graph_ros.localization.surfaces import Surfaces


def warm_up() -> None:
    """Align a furnished room with itself by its objects, and a wall with itself by its shape."""
    room = Outline.of(layouts()[0].graph())
    align(room, room)
    wall = Surfaces(np.mgrid[:1, :1:0.02, :1:0.02].reshape(3, -1).T)
    propose(wall, wall)
