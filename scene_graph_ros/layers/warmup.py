"""Compiling the kernels of this package ahead of the first real frame."""

import numpy as np

from scene_graph_ros.layers.building import build_ldi
from scene_graph_ros.layers.ldi import Ldi
from scene_graph_ros.layers.memory import Memory
from scene_graph_ros.mapping.warmup import small_room


def warm_up_building() -> Ldi:
    return build_ldi(small_room(), layers='objects', memory=Memory()).room()


def warm_up() -> None:
    warm_up_building().render(np.eye(4))
