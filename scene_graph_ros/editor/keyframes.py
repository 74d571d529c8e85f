"""Some of the camera's frames, kept to show things and goals in."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import ColorImage, Pixels
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.perception.upright import quarter_turns, turned
from scene_graph_ros.planning.goal import Goal
from scene_graph_ros.rendering.goal_image.drawing import goal_image
from scene_graph_ros.rendering.keyframes import SourceFrames
from scene_graph_ros.rendering.removal.outlines.masking import outliner
from scene_graph_ros.rendering.sight import SEEN, changes_of, fitness, share_seen, unseen
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.recordings.recording import Recording

PICTURE_SIDE, PICTURES = 240, 3


class Keyframes:
    """One thread adds frames while others draw. `revision` counts the changes."""

    def __init__(self, config: Config) -> None:
        self._config, self._store = config, SourceFrames()
        self.frame_id, self.revision = '', 0
        self.problem = 'give --recording to see goals as the camera would'

    def read(self, path: Path) -> None:
        try:
            with Recording(path, self._config.input) as recording:
                for frame in recording.frames():
                    self.add(frame, recording.frame_id, live=False)
            self.problem = '' if self._store.kept else f'{path.name} has no colour images'
        except InputError as error:
            self.problem = str(error)
        self.revision += 1
        if self._store.kept:
            outliner(self._config)  # loads its network, which the first goal would wait for

    def add(self, frame: Frame, frame_id: str, live: bool = True) -> None:
        if frame_id != self.frame_id:
            self.frame_id, self._store = frame_id, SourceFrames()
        self.revision += self._store.keep(frame, live) and live

    def pictures(self, box: Box, frame_id: str) -> list[bytes]:
        """JPEGs of a box, from the frames that show it best."""
        found = []
        for frame, sharpness in self._store.kept if frame_id == self.frame_id else ():
            corners = transform(invert(np.asarray(frame.world_T_camera)), box.corners())
            if corners[:, 2].min() > 0.1 and (share := share_seen(frame, box)) > 2 * SEEN:
                pixels = frame.camera.project(corners)
                size = np.ptp(pixels, axis=0).max()
                found.append((share**2 * size * sharpness, frame, pixels))
        found.sort(key=lambda one: -one[0])
        return [_cropped(frame, pixels) for _, frame, pixels in found[:PICTURES]]

    def before_and_after(self, goal: Goal) -> tuple[bytes, bytes, list[str]]:
        """JPEGs of the frame that shows the most of a goal, and notes on what is missing."""
        store, changes, recalled = self._store, list(changes_of(goal)), self._config.ldi.memory
        if not (kept := store.kept):
            raise InputError(self.problem or 'no camera frame has come yet')
        goal.before.check_frame(self.frame_id, 'map')
        missed = [{node.id for node in unseen(one.frame, changes, recalled)} for one in kept]
        fewest = min(map(len, missed))
        if fewest == len(changes):
            raise InputError(self.problem or 'no frame shows what changes')

        def worth(k: int) -> float:
            shown = [c for c in changes if not any(n and n.id in missed[k] for n in c)]
            return fitness(kept[k].frame, shown, recalled=recalled) * kept[k].sharpness

        best = max((k for k, ids in enumerate(missed) if len(ids) == fewest), key=worth)
        nodes = [node for node in goal.graph.nodes if node.id not in missed[best]]
        nodes += [node for node in goal.before.nodes if node.id in missed[best]]
        edges = [
            edge for edge in goal.graph.edges if not missed[best] & {edge.subject, edge.object}
        ]
        part = replace(goal, graph=replace(goal.graph, nodes=nodes, edges=edges, doorways=()))
        memory = store if recalled else None
        image = goal_image(kept[best].frame, part, memory=memory, config=self._config)
        notes = [*image.notes, *[f'out of view: {fewest} of {len(changes)} changes'] * bool(fewest)]
        before, after = (_jpeg(color, image.frame) for color in (image.frame.color, image.color))
        return before, after, notes


def _cropped(frame: Frame, pixels: Pixels) -> bytes:
    pad = 4 + np.ptp(pixels, axis=0).max() / 12
    ends = np.array([pixels.min(axis=0) - pad, pixels.max(axis=0) + pad])
    (left, top), (right, bottom) = ends.clip(0).astype(int)
    crop = np.asarray(frame.color)[top:bottom, left:right]
    scale = min(PICTURE_SIDE / max(crop.shape), 1)
    return _jpeg(resized(crop, *(max(round(scale * n), 1) for n in crop.shape[1::-1])), frame)


def _jpeg(color: ColorImage | None, frame: Frame) -> bytes:
    """Upright, however the camera was held."""
    upright = turned(np.asarray(color), quarter_turns(np.asarray(frame.world_T_camera)))
    return cv2.imencode('.jpg', cv2.cvtColor(upright, cv2.COLOR_RGB2BGR))[1].tobytes()
