"""What is worked out about a posed frame of a map, kept so that further edits of it are quick."""

from collections import deque
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import DisparityImage
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.rendering.goal_image.light import Light
from scene_graph_ros.rendering.goal_image.optics import Optics
from scene_graph_ros.rendering.goal_image.registration import registered
from scene_graph_ros.rendering.keyframes import KeptFrame
from scene_graph_ros.rendering.ldi.repair import repaired
from scene_graph_ros.rendering.removal.outlines.masking import Outline, outliner
from scene_graph_ros.rendering.removal.remover import Removal, remove
from scene_graph_ros.rendering.removal.seeds import things_of_nodes
from scene_graph_ros.sensors.frame import Frame


class Study:
    """Its images are shared between edits, so callers copy what they change.

    Outlines and the removal are kept only for the nodes that were last asked about.
    """

    def __init__(self, frame: Frame, graph: SceneGraph, config: Config) -> None:
        self.frame, self.graph, self.config = frame, graph, config
        self.color, self._depth = np.array(frame.color), frame.depth.copy()
        self._outlines: dict[bool, tuple[list[int], dict[int, Outline]]] = {}
        self._removal: tuple[object, Removal] | None = None

    def is_of(self, frame: Frame, graph: SceneGraph, config: Config) -> bool:
        """The pixels are compared too, since a caller may write to a frame's arrays."""
        return (
            frame is self.frame
            and graph is self.graph
            and config == self.config
            and np.array_equal(np.asarray(frame.color), self.color)
            and np.array_equal(frame.depth, self._depth)
        )

    @cached_property
    def disparity(self) -> DisparityImage:
        """With no holes."""
        return repaired(self.color, self.frame.depth, self.frame.camera.fx)

    @cached_property
    def registered(self) -> Frame:
        return registered(self.frame, self.graph)

    @cached_property
    def light(self) -> Light:
        return Light.of(self.color)

    @cached_property
    def optics(self) -> Optics:
        return Optics.of(self.color)

    def outlines(self, nodes: Sequence[Node], crop: bool = False) -> dict[int, Outline]:
        """Of those nodes that the frame shows, and of their fragments, by id."""
        ids, kept = sorted(node.id for node in nodes), self._outlines.get(crop)
        if kept is None or kept[0] != ids:
            outlines = {
                i: outliner(self.config, crop)(self.color, self.disparity, seeds)
                for i, seeds in things_of_nodes(self.frame, self.graph, nodes).items()
            }
            kept = self._outlines[crop] = ids, outlines
        return kept[1]

    def without(self, outlines: Sequence[Outline], views: Sequence[KeptFrame]) -> Removal:
        asked, kept = (list(outlines), list(views)), self._removal
        if kept is None or kept[0] != asked:
            things, masks = [one.seeds for one in outlines], [one.whole for one in outlines]
            removal = remove(self.frame, self.disparity, things, masks, self.config, views)
            kept = self._removal = asked, removal
        return kept[1]


_studies = deque[Study](maxlen=3)  # of an edited frame, and of views that things are cut from


def study_of(frame: Frame, graph: SceneGraph, config: Config) -> Study:
    for study in list(_studies):
        if study.is_of(frame, graph, config):
            return study
    _studies.append(study := Study(frame, graph, config))
    return study
