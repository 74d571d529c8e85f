"""Graphs of single views."""

from itertools import permutations

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import ColorImage, Ids
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.vocabulary import kind_of
from scene_graph_ros.mapping.describe import describe
from scene_graph_ros.nets.device import cores
from scene_graph_ros.perception.detection import Detect, Detection
from scene_graph_ros.sensors.frame import Frame

SIDE_BY_SIDE = 0.03  # of the image


class Views:
    """Loads the detector when first needed."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._detector: Detect | None = None

    def detect(self, color: ColorImage) -> list[Detection]:
        from scene_graph_ros.perception.detector import Detector

        if not self._config.detector.enabled:
            return []
        self._detector = self._detector or Detector(
            self._config.detector.photo_model, self._config, min(cores(), 8)
        )
        return list(self._detector(color))

    def of_frame(self, frame: Frame) -> tuple[SceneGraph, Ids]:
        """Its graph, and graph_T_query. With no pose, the query's frame is the camera's."""
        view = describe(frame, self._config)
        return view.graph, view.graph_T_camera if frame.world_T_camera is None else np.eye(4)

    def of_image(self, color: ColorImage) -> SceneGraph:
        if color.ndim != 3 or color.shape[2] != 3 or color.dtype != np.uint8 or not color.size:
            raise InputError(f'an image is (H, W, 3) uint8 RGB, not {color.shape} {color.dtype}')
        if not self._config.detector.enabled:
            raise InputError('a colour image needs a detector; set detector.model')
        return flat_graph([one for one in self.detect(color) if not kind_of(one.label).moves])


def flat_graph(found: list[Detection]) -> SceneGraph:
    """Nodes with no boxes, and the edges that their places in the image suggest."""
    nodes = [Node(i, kind_of(one.label).name, confidence=one.score) for i, one in enumerate(found)]
    edges, holders = [], {}
    for a, b in permutations(nodes, 2):
        (left, top, right, bottom), other = found[a.id].box, found[b.id].box
        over = (
            other[0] < (left + right) / 2 < other[2] and other[1] - SIDE_BY_SIDE < bottom < other[3]
        )
        small = 2 * (right - left) * (bottom - top) < (other[2] - other[0]) * (other[3] - other[1])
        if over and small and b.kind.holds and a.kind.on[0] != 'floor' and a.id not in holders:
            holders[a.id] = b.id
            edges.append(Edge(a.id, a.kind.rests, b.id))
    for a, b in permutations(nodes, 2):
        one, other = found[a.id].box, found[b.id].box
        gap = max(one[0] - other[2], other[0] - one[2], one[1] - other[3], other[1] - one[3])
        if gap < SIDE_BY_SIDE and holders.get(a.id) == holders.get(b.id):
            edges.append(Edge(a.id, 'close by', b.id))
    return SceneGraph(nodes, edges, frame_id='')
