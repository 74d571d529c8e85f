"""`goal_image`: a frame and edits in, the camera's view of the goal out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import cv2
import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import (
    ColorImage,
    DepthImage,
    DisparityImage,
    Mask,
    Pose,
)
from scene_graph_ros.geometry.masks import differing
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.mapping.single import Views
from scene_graph_ros.nets.blas import one_blas_thread
from scene_graph_ros.planning.edits import resolved
from scene_graph_ros.planning.goal import Goal, imagine, steps_of
from scene_graph_ros.rendering.borders import blank_border
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.goal_image.cutouts import Sources, cutouts
from scene_graph_ros.rendering.goal_image.flat.graph import graph_of
from scene_graph_ros.rendering.goal_image.solid import SolidScene
from scene_graph_ros.rendering.keyframes import SourceFrames
from scene_graph_ros.rendering.ldi.building import check_size
from scene_graph_ros.rendering.sight import in_view
from scene_graph_ros.sensors.frame import Frame

_views = lru_cache(1)(Views)


@dataclass(frozen=True, eq=False)
class GoalImage:
    """`color` is (H, W, 3) uint8 RGB. It and `depth` are the frame's own where not `changed`.

    `blemishes` compares pictures of one goal: it grows as what was made up catches the eye.
    """

    color: ColorImage
    depth: DepthImage
    changed: Mask
    frame: Frame
    goal: Goal
    notes: tuple[str, ...]
    blemishes: float = 0.0

    @property
    def measured(self) -> bool:
        """False if it was made from colour alone, and so from predicted depth."""
        return self.frame.measured


@one_blas_thread()
def goal_image(
    frame: Frame,
    edits: Goal | Iterable[Mapping[str, Any] | str],
    graph: SceneGraph | None = None,
    *,
    seed: int = 0,
    sources: Sources | None = None,
    memory: SourceFrames | None = None,
    config: Config | None = None,
) -> GoalImage:
    """What the frame's camera would see after the edits, or once a goal has been reached.

    Without a `graph`, the edits name what is found in the frame itself. `sources` has a picture
    for any label that is added, in place of a model. A `memory` gives what other frames saw behind
    an object, and other views of one that moves. Raises `OutOfView` if the frame does not show what
    is edited.
    """
    config, pictures = config or Config(), cutouts(sources or {})
    if frame.color is None:
        raise InputError(
            'a goal image needs a colour image; give the frame one, or set input.color'
        )
    check_size(frame)
    given = edits.before if isinstance(edits, Goal) else graph
    if not frame.measured and not isinstance(edits, Goal) and not (given and given.frame_id):
        from scene_graph_ros.rendering.goal_image.flat.scene import FlatScene

        graph = graph or graph_of(_views(config).detect(frame.color))
        try:
            wanted = resolved(graph, edits)
        except InputError as error:
            found = ', '.join(f'{node.label} {node.id}' for node in graph.nodes[2:]) or 'nothing'
            raise InputError(f'{error} (from left to right, the image shows {found})') from error
        (flat := FlatScene(frame, graph, config, pictures)).change(wanted)
        goal = Goal(flat.graph, (), graph, steps_of(wanted))
        return _result(frame, flat.color, flat.disparity, goal, flat.notes)
    if not frame.measured or not frame.depth.any():
        raise InputError('a 3D graph needs a frame with measured depth; for colour alone give none')
    if given is None:
        graph, graph_T_query = _described(frame, config)
        frame = (
            frame
            if frame.world_T_camera is not None
            else replace(frame, world_T_camera=graph_T_query)
        )
    elif frame.world_T_camera is None:
        raise InputError("give the Frame a world_T_camera in the graph's frame, or give no graph")
    if isinstance(edits, Goal):
        goal = edits
    else:
        goal = imagine(graph or SceneGraph(), edits, seed, config, partial(in_view, {frame: 1.0}))
    scene = SolidScene(frame, goal, config, pictures)
    image = scene.changed(memory.kept if memory else ())
    result = _result(frame, image.color, image.disparity, goal, scene.notes)
    return replace(result, blemishes=scene.blemishes)


@lru_cache(1)
def _described(frame: Frame, config: Config) -> tuple[SceneGraph, Pose]:
    """Kept, so that further edits of one frame are quick."""
    return _views(config).of_frame(frame)


def _result(
    frame: Frame, color: ColorImage, disparity: DisparityImage, goal: Goal, notes: list[str]
) -> GoalImage:
    rgb = cv2.convertScaleAbs(color.clip(min=0))
    border = blank_border(frame)
    rgb[border] = np.asarray(frame.color)[border]
    changed, depth = differing(rgb, np.asarray(frame.color)), reciprocal(disparity)
    depth = np.where(changed, depth, frame.depth) if frame.measured else depth
    return GoalImage(rgb, depth, changed, frame, goal, tuple(notes))
