"""A moved thing, drawn from the one view that saw it most nearly as it will be seen.

Its pixels lie on a smoothed surface with no tears, which is turned no further than it can bear.
Several views would each fit the pose better, but they seldom agree to a pixel, and leave ghosts.
"""

import cmath
from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import (
    DisparityImage,
    Mask,
    Pose,
)
from scene_graph_ros.geometry.box import Box, wrap
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.masks import around, grown
from scene_graph_ros.geometry.poses import invert, transform, yaw_pose
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.goal_image import sprites
from scene_graph_ros.rendering.goal_image.registration import registered
from scene_graph_ros.rendering.goal_image.sight import SEEN, share_in_image, share_seen
from scene_graph_ros.rendering.keyframes import KeptFrame
from scene_graph_ros.rendering.ldi.repair import repaired
from scene_graph_ros.rendering.removal.alignment import DRIFT
from scene_graph_ros.rendering.removal.masking import outliner
from scene_graph_ros.rendering.removal.parts import slack
from scene_graph_ros.rendering.removal.recall import exposure_gain, silhouettes, within
from scene_graph_ros.rendering.removal.seeds import OWN, seeds_of_node
from scene_graph_ros.rendering.smoothing import interpolated
from scene_graph_ros.sensors.frame import Frame

MOST_YAW, MOST_PITCH = 0.4, 0.5  # radians by which a view is turned; more shows its missing sides
SMOOTHING = 0.035  # of the thing's size; noise in its depth would show as ripples
RIPPLE = 0.02  # metres; and a depth sensor does not resolve a smaller shape, such as a cup's rim
SHORTLIST = 6  # views whose sharpness is measured
OWN_VIEW = 1.5  # the frame itself is preferred: its light and its pose are exactly right


class MovedThing:
    """`nodes` are a thing and what it carries, as they are now. `goal` is where its box goes.

    It is drawn for `frame`, whose pose after registration with the map is `world_T_camera`.
    """

    def __init__(
        self,
        graph: SceneGraph,
        nodes: Sequence[Node],
        goal: Box,
        frame: Frame,
        world_T_camera: Pose,
    ) -> None:
        self._world_T_camera = world_T_camera
        self._graph, self._nodes, self._goal, self._frame = graph, nodes, goal, frame
        self._box, self._round = nodes[0].solid, len(nodes) == 1 and _is_round(nodes[0])
        self.seen = 1.0  # the share of it that the view shows, once `sprite` has chosen one

    def sprite(
        self, shown: bool, views: Sequence[KeptFrame], config: Config, least: float
    ) -> sprites.Sprite | None:
        """`shown` says whether the frame itself shows the thing.

        Returns None if no view shows at least a share of `least` of it.
        """
        frame, ids = self._frame, [node.id for node in self._nodes]
        offers = [(self._worth(view.frame), view.frame) for view in views]
        offers += [(OWN_VIEW * self._worth(frame) + 1e-9, frame)] * shown
        offers = sorted(offers, key=lambda offer: -offer[0])[:SHORTLIST]
        if not offers or not offers[0][0]:
            return None
        source = max(offers, key=lambda offer: offer[0] and offer[0] * self._detail(offer[1]))[1]
        self.seen = share_seen(source, self._box)
        if self.seen < least:
            return None
        color = np.asarray(source.color, np.float32)
        seeds = [seeds_of_node(source, self._graph, node, ids).roles for node in self._nodes]
        outline = outliner(config, cut_out=True, crop=source is not frame)
        disparity = repaired(np.asarray(source.color), source.depth, source.camera.fx)
        found = [
            outline(np.asarray(source.color), disparity, one) for one in seeds if (one == OWN).any()
        ]
        if not found or not (mask := np.any(found, axis=0)).any():
            return None
        corners = np.vstack([node.solid.corners() for node in self._nodes])
        box = Box.around(corners, self._box.yaw)
        # The outline may take in the gaps between leaves, or flood a wall that is like the thing.
        points = source.camera.unproject(reciprocal(disparity))[mask]
        inside = box.contains(transform(np.asarray(source.world_T_camera), points), DRIFT)
        mask[mask] = inside | (source.depth[mask] == 0)
        mask &= silhouettes(source, [box.corners()], DRIFT)
        if (level := _surface(source, mask, box)) is None:
            return None
        if source is not frame:
            color *= exposure_gain(source, frame)
        source = registered(source, self._graph)
        self.seen = min(self.seen, self._covered(source, mask))
        return sprites.of_surface(
            color, level, mask, source.camera, self._move(source), frame.camera
        )

    def _covered(self, source: Frame, mask: Mask) -> float:
        """The share of the thing's mapped points that a view's outline of it holds."""
        points = self._nodes[0].points
        if points is None or not len(points):
            return 1.0
        return len(within(source, points, grown(mask, slack(mask)))) / len(points)

    def _turns(self, source: Frame) -> tuple[float, float]:
        """The yaw and pitch between the side that a view shows and the side that is wanted."""
        (yaw, pitch), (new_yaw, new_pitch) = (
            _bearing(source, self._box),
            _bearing(self._frame, self._goal),
        )
        return wrap(new_yaw - yaw), new_pitch - pitch

    def _worth(self, source: Frame) -> float:
        if (seen := share_seen(source, self._box)) < SEEN:
            return 0.0
        yaw, pitch = self._turns(source)
        fit = 1 / (1 + (0 if self._round else yaw / 0.8) ** 2 + (pitch / 0.4) ** 2)
        detail = min(_scale(source, self._box) / _scale(self._frame, self._goal), 1)
        return seen**3 * share_in_image(source, self._box) ** 6 * fit * detail

    def _detail(self, source: Frame) -> float:
        """How sharp a view of the thing is, at the size that it will be drawn."""
        corners = transform(invert(np.asarray(source.world_T_camera)), self._box.corners())
        if (found := sprites.framed(corners, source.camera)) is None:
            return 0.0
        scale = min(_scale(self._frame, self._goal) / _scale(source, self._box), 2)
        size = (max(round(scale * side), 4) for side in (found[1].width, found[1].height))
        grey = resized(np.asarray(source.color)[found[0]], *size)[..., 1].astype(np.float32)
        return float(abs(cv2.Laplacian(grey, -1)).mean() / (grey.std() + 5))

    def _move(self, source: Frame) -> Pose:
        """From the source's camera to the frame's, for points of the thing."""
        (yaw, pitch), old, new = self._turns(source), self._box, self._goal
        spare_yaw = yaw if self._round else yaw - np.clip(yaw, -MOST_YAW, MOST_YAW)
        spare_pitch = pitch - np.clip(pitch, -MOST_PITCH, MOST_PITCH)
        heading, tilt = _bearing(self._frame, new)[0] + new.yaw, np.eye(4)
        across = np.array([np.sin(heading), -np.cos(heading), 0])
        tilt[:3, :3] = Rotation.from_rotvec(spare_pitch * across).as_matrix()
        to_foot = invert(yaw_pose((*old.center[:2], old.bottom), old.yaw))
        placed = (
            yaw_pose((*new.center[:2], new.bottom), 0)
            @ tilt
            @ yaw_pose((0, 0, 0), new.yaw + spare_yaw)
        )
        eyes = self._world_T_camera, np.asarray(source.world_T_camera)
        return np.asarray(invert(eyes[0]) @ placed @ to_foot @ eyes[1])


def _bearing(frame: Frame, box: Box) -> tuple[float, float]:
    """The direction of a camera from a box: yaw in the box's own axes, and pitch above level."""
    x, y, z = box.local(np.asarray(frame.world_T_camera)[:3, 3])
    return cmath.phase(complex(x, y)), float(np.arctan2(z, np.hypot(x, y)))


def _scale(frame: Frame, box: Box) -> float:
    """Pixels to a metre, at a box."""
    distance = np.linalg.norm(np.asarray(frame.world_T_camera)[:3, 3] - box.center)
    return frame.camera.fx / max(float(distance), 0.1)


def _surface(frame: Frame, mask: Mask, box: Box) -> DisparityImage | None:
    """Smooth disparity in and round a mask, from those of its pixels whose depth is in the box."""
    window, level = around(mask, 0.1, 8), reciprocal(frame.depth)
    points = transform(
        np.asarray(frame.world_T_camera), frame.camera.unproject(frame.depth)[window].reshape(-1, 3)
    )
    inside = box.contains(points, DRIFT / 2).reshape(level[window].shape) & (level[window] > 0)
    if not (known := inside & grown(mask, -2)[window]).any():
        return None
    smooth = interpolated(level[window], known)
    blur = max(
        SMOOTHING * mask.sum() ** 0.5, RIPPLE * frame.camera.fx * float(smooth[known].mean())
    )
    level[window] = cv2.GaussianBlur(smooth, (0, 0), 1 + blur)
    return level


def _is_round(node: Node) -> bool:
    """From above. Such a thing looks alike from every side."""
    length, width = node.solid.size[:2]
    if (
        node.points is None
        or len(node.points) < 20
        or max(length, width) > 1.25 * min(length, width)
    ):
        return False
    outline = cv2.convexHull(node.solid.local(node.points)[:, :2].astype(np.float32))
    return not node.is_a('seat') and cv2.contourArea(outline) < 0.85 * length * width
