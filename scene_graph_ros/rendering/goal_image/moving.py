"""A moved thing, drawn from the one view that saw it most nearly as it will be seen.

Its pixels lie on a smooth surface, which is turned only a little, so that nothing tears or bends.
Several views would each fit the pose better, but they seldom agree to a pixel, and leave ghosts.
"""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from scene_graph_ros.geometry.arrays import DisparityImage, Mask, Pose
from scene_graph_ros.geometry.box import Box, wrap
from scene_graph_ros.geometry.masks import grown
from scene_graph_ros.geometry.poses import invert, transform, yaw_pose
from scene_graph_ros.graph.model import Node
from scene_graph_ros.perception.sharpness import sharpness_of
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.goal_image import sprites
from scene_graph_ros.rendering.goal_image.cutting import outline_of, surface_of
from scene_graph_ros.rendering.goal_image.optics import Optics, bounded
from scene_graph_ros.rendering.goal_image.registration import rise_to_ground
from scene_graph_ros.rendering.goal_image.study import Study, study_of
from scene_graph_ros.rendering.keyframes import KeptFrame
from scene_graph_ros.rendering.removal.alignment import DRIFT
from scene_graph_ros.rendering.removal.parts import slack
from scene_graph_ros.rendering.removal.recall import exposure_gain
from scene_graph_ros.rendering.sight import SEEN, share_in_image, share_seen
from scene_graph_ros.sensors.frame import Frame

MOST_YAW, MOST_PITCH = 0.35, 0.5  # radians by which a view is turned; more would bend the thing
OTHER_SIDE = 0.7  # radians of yaw from the side that is wanted, at which turning does no good
UNTURNED, WRONG_WAY = 0.2, 0.04  # what such a view is worth; the same, of a thing with a front
BEND = 0.35  # radians of turning, beyond which a thing's relief is flattened
MOST_ZOOM = 2.5  # a thing that is drawn larger than this many times its view is only a blur
CLOSER = 1.15  # a thing that is drawn larger than this needs the finer outline of a crop
FLAT = 0.25  # of its length; a lower thing is nearly all top, and can be turned any way
SMALL = 0.15  # metres across; the shape of such a thing is lost in the noise of its depth
MOSTLY = 0.75  # of a box in view, for which its thing counts as whole; the rest is often empty
SHORTLIST = 10  # views whose sharpness is measured
OWN_VIEW = 2.5  # the frame itself is preferred: its light is right, and SAM 2 has read it already


class CutOut(NamedTuple):
    """A thing in one view. `seen` is the share of it that the mask holds."""

    view: Study
    mask: Mask
    disparity: DisparityImage
    seen: float


class MovedThing:
    """`nodes` are a thing and what it carries, as they are now. `goal` is where its box goes.

    It is drawn for the frame of the `study`.
    """

    def __init__(self, study: Study, nodes: Sequence[Node], goal: Box) -> None:
        self._study, self._frame, self._nodes, self._goal = study, study.frame, nodes, goal
        self._box, self._round = nodes[0].solid, len(nodes) == 1 and _is_round(nodes[0])
        self._whole = Box.around(np.vstack([n.solid.corners() for n in nodes]), self._box.yaw)
        self._flat = self._whole.size[2] < FLAT * max(self._whole.size[:2])
        self._relief = float(np.clip(math.hypot(*self._whole.size) / SMALL - 1, 0, 1))

    def cut_out(self, shown: bool, views: Sequence[KeptFrame], least: float) -> CutOut | None:
        """From the best view. `shown` says whether the frame itself shows the thing.

        Returns None if that view shows less than a share of `least`, or gives no clean outline.
        """
        frame = self._frame
        offers = [(self._worth(view.frame), view.frame) for view in views]
        offers += [(OWN_VIEW * self._worth(frame), frame)] * shown
        offers = sorted((one for one in offers if one[0]), key=lambda one: -one[0])[:SHORTLIST]
        if not offers:
            return None
        source = max(offers, key=lambda one: one[0] * sharpness_of(np.asarray(one[1].color)) ** 2)[
            1
        ]
        if (seen := share_seen(source, self._box) / MOSTLY) < least:
            return None
        own, study = source.color is frame.color, self._study
        study = study if own else study_of(source, study.graph, study.config)
        mask = outline_of(study, self._nodes, self._whole, not own or self._zoom(source) > CLOSER)
        # A plane keeps straight edges straight, however far it is turned.
        bend = max(math.hypot(*self._bearable_turn(source)) / BEND, 1)
        relief = 0.0 if self._flat else self._relief / bend**2
        if mask is None or (level := surface_of(source, mask, self._whole, relief)) is None:
            return None
        source = study.registered
        seen = min(seen, self._covered(source, mask), self._height_held(source, mask, level))
        return CutOut(study, mask, level, seen) if seen >= least else None

    def sprite(self, cut: CutOut) -> sprites.Sprite | None:
        """The thing at its goal, as blurred as the frame is. None if that is out of view."""
        source, frame, optics = cut.view.registered, self._study.registered, self._study.optics
        color, zoom = np.asarray(source.color, np.float32), self._zoom(source)
        if source is not frame:
            color *= exposure_gain(source, frame)
        if zoom < 0.8:  # or fine patterns would alias
            cv2.GaussianBlur(color, (0, 0), 0.3 / zoom, color)
        move = self._move(source, cut.mask)
        sprite = sprites.of_surface(
            color, cut.disparity, cut.mask, source.camera, move, frame.camera
        )
        missing = bounded(optics.blur - zoom**2 * cut.view.optics.blur, 0.12)
        return sprite and sprite.through(Optics(missing, 0.5 * optics.grain), frame.depth.shape)

    def _covered(self, source: Frame, mask: Mask) -> float:
        """The share of the thing's mapped points that a view's outline of it holds."""
        points = self._nodes[0].points
        if points is None or not len(points):
            return 1.0
        local = transform(invert(np.asarray(source.world_T_camera)), points)
        pixels = source.camera.project(np.maximum(local, (-1e3, -1e3, 1e-2)))
        u, v = pixels.clip(0, np.subtract(mask.shape[::-1], 1)).astype(int).T
        return float(grown(mask, slack(mask))[v, u].mean())

    def _height_held(self, source: Frame, mask: Mask, disparity: DisparityImage) -> float:
        """The share of the thing's height down to which an outline goes. Legs are often hidden."""
        points = source.camera.unproject(reciprocal(disparity))[mask]
        lowest = transform(np.asarray(source.world_T_camera), points)[:, 2].min()
        return float((self._box.top - lowest + DRIFT) / self._box.size[2])

    def _zoom(self, source: Frame) -> float:
        """How many times as large the thing will be drawn as a view shows it."""
        return _scale(self._frame, self._goal) / _scale(source, self._box)

    def _wanted_turn(self, source: Frame) -> tuple[float, float]:
        """The yaw and pitch between the side that a view shows and the side that is wanted."""
        (yaw, pitch), (new_yaw, new_pitch) = (
            _bearing(source, self._box),
            _bearing(self._frame, self._goal),
        )
        # A thing with no front has the same outline from behind.
        turn = wrap(new_yaw - yaw)
        return turn if self._nodes[0].kind.backed else wrap(2 * turn) / 2, new_pitch - pitch

    def _worth(self, source: Frame) -> float:
        if self._zoom(source) > MOST_ZOOM or (seen := share_seen(source, self._box)) < SEEN:
            return 0.0
        yaw, pitch = self._wanted_turn(source)
        aside = 0 if self._round or self._flat else yaw / OTHER_SIDE
        least = WRONG_WAY if self._nodes[0].kind.backed else UNTURNED
        fit = (least + (1 - least) * math.exp(-2 * aside**2)) / (1 + (pitch / 0.4) ** 2)
        whole = seen**3 * share_in_image(source, self._box) ** 6
        return whole * fit / max(1.3 * self._zoom(source), 1) ** 1.5

    def _bearable_turn(self, source: Frame) -> tuple[float, float]:
        """As much of the wanted yaw and pitch as a view can bear to be turned by."""
        (yaw, pitch), bearable = self._wanted_turn(source), 0.5 + 0.5 * self._relief
        helps = not self._round and abs(yaw) < OTHER_SIDE
        most = bearable * np.array([MOST_YAW * helps, MOST_PITCH])
        return tuple(np.clip((yaw, pitch), -most, most).tolist())

    def _move(self, source: Frame, mask: Mask) -> Pose:
        """From the source's camera to the frame's, for points of the thing."""
        old, new = self._box, self._goal
        wanted = np.subtract(_bearing(self._frame, new), _bearing(source, old))
        spare_yaw, spare_pitch = (0, 0) if self._flat else wanted - self._bearable_turn(source)
        heading, tilt = _bearing(self._frame, new)[0] + new.yaw, np.eye(4)
        across = np.array([np.sin(heading), -np.cos(heading), 0])
        tilt[:3, :3] = Rotation.from_rotvec(spare_pitch * across).as_matrix()
        # Drift makes a mapped box too tall, so its foot is taken from the view's own support.
        foot = old.bottom + rise_to_ground(source, reciprocal(source.depth) * ~mask, old)
        to_foot = invert(yaw_pose((*old.center[:2], foot), old.yaw))
        placed = (
            yaw_pose((*new.center[:2], new.bottom), 0)
            @ tilt
            @ yaw_pose((0, 0, 0), new.yaw + spare_yaw)
        )
        eyes = np.asarray(self._study.registered.world_T_camera), np.asarray(source.world_T_camera)
        return np.asarray(invert(eyes[0]) @ placed @ to_foot @ eyes[1])


def _bearing(frame: Frame, box: Box) -> tuple[float, float]:
    """The direction of a camera from a box: yaw in the box's own axes, and pitch above level."""
    x, y, z = box.local(np.asarray(frame.world_T_camera)[:3, 3])
    return cmath.phase(complex(x, y)), float(np.arctan2(z, np.hypot(x, y)))


def _scale(frame: Frame, box: Box) -> float:
    """Pixels to a metre, at a box."""
    distance = np.linalg.norm(np.asarray(frame.world_T_camera)[:3, 3] - box.center)
    return frame.camera.fx / max(float(distance), 0.1)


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
