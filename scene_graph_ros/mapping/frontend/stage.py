"""What is done with a keyframe: it is cut into fragments, shown to the networks, and stored."""

import copy
import math
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import Ids, Indices, Pose
from scene_graph_ros.geometry.surface import Surface
from scene_graph_ros.mapping.frontend.keyframes import (
    Crop,
    Keyframe,
    KeyframeSelector,
    Percept,
    PerceptionQueue,
)
from scene_graph_ros.mapping.frontend.looks import ViewSelector
from scene_graph_ros.mapping.frontend.networks import Networks
from scene_graph_ros.mapping.scene import Scene
from scene_graph_ros.mapping.stages import Stages
from scene_graph_ros.perception.detection import Detect, Detection
from scene_graph_ros.perception.embedding import Embed
from scene_graph_ros.perception.observations import from_boxes, from_masks
from scene_graph_ros.perception.superpixels import superpixels
from scene_graph_ros.perception.upright import detect_upright, embed_upright, quarter_turns
from scene_graph_ros.sensors.frame import Frame


class Frontend:
    """Call `begin` before a frame is fused, and `finish` after it if it is a keyframe.

    Superpixels do not depend on the map, so a second thread finds them in between.
    """

    def __init__(
        self,
        scene: Scene,
        config: Config,
        stages: Stages,
        networks: Networks,
        queue: PerceptionQueue,
    ) -> None:
        self._scene, self._config, self._stages = scene, config, stages
        self._networks, self._queue = networks, queue
        self._views = ViewSelector(stages.looks, config.detector.effort)
        self._cutting = KeyframeSelector(0.2, math.radians(12), seconds=0.39, frames=4)
        self._detecting = KeyframeSelector(0.3, math.radians(15), seconds=1.5, frames=4)
        self._thread = ThreadPoolExecutor(1, 'superpixels')

    def begin(
        self, frame: Frame, surface: Surface, map_T_camera: Pose, forced: bool
    ) -> Future[Ids] | None:
        """The frame's superpixels, if it is a keyframe or is `forced` to be one."""
        if self._cutting.opens(map_T_camera, frame.stamp) or forced:
            return self._thread.submit(self._superpixels, frame, surface)
        return None

    def finish(
        self,
        frame: Frame,
        surface: Surface,
        map_T_camera: Pose,
        seen: Indices,
        patches: Future[Ids],
    ) -> None:
        """`seen` is the voxel at each pixel, or -1."""
        scene, color = self._scene, copy.copy(frame.color)  # callers reuse their buffers
        if color is not None:
            scene.keyframe_store.offer(color, frame.depth, frame.camera, map_T_camera, scene.scan)
        eye = map_T_camera[:3, 3]
        scene.fragments.cut(patches.result(), seen, surface, eye, self._stages.fragments)
        keyframe = Keyframe(surface, seen, scene.scan, color, quarter_turns(map_T_camera))
        self._perceive(keyframe, frame, map_T_camera)

    def _superpixels(self, frame: Frame, surface: Surface) -> Ids:
        color = None if frame.color is None else surface.sample(frame.color)
        masks = surface.sample(frame.masks.ids) if frame.masks else None
        return superpixels(surface, color, masks, self._stages.superpixels)

    def _perceive(self, keyframe: Keyframe, frame: Frame, map_T_camera: Pose) -> None:
        """Hand a keyframe to whatever names things: the user's masks, SigLIP 2 or a detector."""
        queue, networks, surface = self._queue, self._networks, keyframe.surface
        if frame.masks:
            found = from_masks(frame.masks, frame.depth, surface)
            queue.record(keyframe, Percept(observations=found, exact=True))
        elif frame.detections is not None:
            least = self._config.detector.threshold
            found = from_boxes((Detection(*d) for d in frame.detections if d[1] >= least), surface)
            queue.record(keyframe, Percept(observations=found))
        elif frame.color is None or self._config.input.masks or self._config.input.detections:
            return
        elif networks.embed:
            fragments, seen = self._scene.fragments, keyframe.seen
            for window in self._views.choose(fragments, seen, surface, frame.stamp, queue.room):
                queue.submit(keyframe, partial(_look, networks.embed, keyframe, window))
        elif queue.room and self._detecting.opens(map_T_camera, frame.stamp):
            if networks.detect:
                queue.submit(keyframe, partial(_detect, networks.detect, keyframe))
            else:
                queue.record(keyframe, Percept())  # for the objects' pictures


def _look(embed: Embed, keyframe: Keyframe, window: Crop) -> Percept:
    assert keyframe.color is not None
    part = keyframe.color[window.slices(keyframe.color.shape)]
    return Percept(embed_upright(embed, part, keyframe.turns), window)


def _detect(detect: Detect, keyframe: Keyframe) -> Percept:
    assert keyframe.color is not None
    found = detect_upright(detect, keyframe.color, keyframe.turns)
    return Percept(observations=from_boxes(found, keyframe.surface))
