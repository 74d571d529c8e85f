"""Where in a colour image an object may stand, by its predicted depth."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from scene_graph_ros.errors import Infeasible
from scene_graph_ros.geometry.arrays import (
    Array,
    Mask,
    Points,
    Pose,
    Raster,
    thin,
)
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, UP, invert, pose, yaw_pose
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.predicates import SUPPORT
from scene_graph_ros.planning.edits import Edit
from scene_graph_ros.rendering.arrays import ImageBox
from scene_graph_ros.rendering.goal_image.flat.attitude import attitude
from scene_graph_ros.rendering.goal_image.flat.graph import FLOOR, RULES, WALL, box_of
from scene_graph_ros.sensors.frame import Frame

CELLS = 96, 72
LOWEST, HIGHEST = 0.25, 2.4  # metres that a camera is above anything that counts as level
USUAL_PITCH = 0.3  # radians by which a camera looks down, if it sees nothing level
ROOM, BASE = 0.6, 0.15  # of a thing's width: what should be free round its base; half that base
# A place's costs: its distance from the network's box and from the image's middle, a lack of room,
# the share of it that is in front of other things, and the log of how small it would be.
PROPOSED, CENTRAL, CRAMPED, COVERING, SMALL = 0.5, 1.0, 0.8, 0.4, 0.8
Sized = Callable[[Array], Array]  # from (N,) disparities to (N, 2) sides, as shares of the image


def _cells(image: Raster) -> Raster:
    return cv2.resize(image.astype(np.float32), CELLS, interpolation=cv2.INTER_AREA)


class Ground:
    """Which object each cell of the image shows, and whether it faces up."""

    def __init__(self, frame: Frame, foreground: Mask) -> None:
        """`frame` has predicted depth. Its pose, if it has one, is `level_T_camera`."""
        self._color, camera = np.asarray(frame.color), frame.camera
        self._disparity, self._camera = _cells(1 / frame.depth), camera
        # On a level surface, disparity grows downwards at one over the camera's height above it.
        slope = np.gradient(cv2.GaussianBlur(self._disparity, (0, 0), 0.7), axis=0)
        slope *= CELLS[1] * camera.fy / camera.height
        level = ((slope > 1 / HIGHEST) & (slope < 1 / LOWEST)).view(np.uint8)
        self._level = cv2.morphologyEx(level, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0
        self._room, self._owners = _cells(foreground) < 0.5, np.zeros(CELLS[::-1], int)

        self.level_T_camera = (
            self._levelled() if frame.world_T_camera is None else frame.world_T_camera
        )

    def _levelled(self) -> Pose:
        """To axes at the camera with z up and x along a wall. The camera has no roll."""
        camera = self._camera.resized(*CELLS)
        down = np.gradient(cv2.GaussianBlur(self._disparity, (0, 0), 0.7), axis=0)
        horizons = np.arange(CELLS[1])[:, None] - self._disparity / down.clip(1e-6)
        pitches = np.arctan((camera.cy - horizons[self._level]) / camera.fy)
        guess = float(np.median(pitches)) if len(pitches) else USUAL_PITCH
        pitch, heading = attitude(self._color, self._camera, guess)
        tilt = pose(xyzw=(0, np.sin(pitch / 2), 0, np.cos(pitch / 2)))
        return yaw_pose((0, 0, 0), -heading) @ tilt @ BODY_T_OPTICAL

    def _low(self, cells: Mask) -> Mask:
        """Whether each cell is about as far below the camera as the lowest of these are."""
        points = self._camera.resized(*CELLS).unproject(1 / self._disparity)
        heights = points @ self.level_T_camera[2, :3]
        return np.asarray(
            heights < 0.6 * np.quantile(heights[cells], 0.2) if cells.any() else cells
        )

    def foot_of(self, box: ImageBox) -> Points:
        """The middle of a box's bottom edge, in level axes."""
        pixel = box[0::2].mean() * self._camera.width, box[3] * self._camera.height, 1
        foot = np.linalg.solve(self._camera.matrix, pixel) / self.disparity_at(box)
        return np.asarray(self.level_T_camera[:3, :3] @ foot)

    def stance(self, mask: Mask) -> tuple[Points, float]:
        """The front of the base of a thing with this mask, in level axes, and its width in metres.

        Upright things lean outwards in the image, so its box there would give neither.
        """
        pixels = thin(np.argwhere(mask)[:, ::-1], 2000)
        rays = np.c_[pixels, np.ones(len(pixels))] @ np.linalg.inv(self._camera.matrix).T
        rays = rays @ self.level_T_camera[:3, :3].T
        plan = rays[:, 0] + 1j * rays[:, 1]
        left, right = np.quantile(np.angle(plan / plan.mean()), (0.01, 0.99))
        lowest = int(np.argmin(rays[:, 2] / abs(plan).clip(1e-6)))
        place = np.tile(pixels[lowest] / mask.shape[::-1], 2)
        front = rays[lowest] / self.disparity_at(place)
        distance = np.hypot(*front[:2])
        middle = distance * np.exp(1j * (np.angle(plan.mean()) + (left + right) / 2))
        return np.array([middle.real, middle.imag, front[2]]), float(distance * (right - left))

    def facing(self, foot: Points) -> Pose:
        """In the camera's axes: upright, at a point in level axes, and looking along its ray."""
        ahead = foot / np.linalg.norm(foot)
        right = np.cross(ahead, UP)
        right /= np.linalg.norm(right).clip(1e-6)
        placed = pose(foot)
        placed[:3, :3] = np.column_stack([right, np.cross(ahead, right), ahead])
        return invert(self.level_T_camera) @ placed

    def put(self, node: Node, mask: Mask) -> None:
        self._owners[_cells(mask) > 0.5] = node.id

    def free(self, mask: Mask) -> None:
        self._room |= (_cells(mask) > 0) & (self._owners == 0)

    def disparity_at(self, box: ImageBox) -> float:
        """Of the middle of its bottom edge."""
        return _foot(self._disparity, box)

    def of_size(self, width: float, height: float) -> Sized:
        """For a thing of these metres."""
        camera = self._camera
        sides = width * camera.fx / camera.width, height * camera.fy / camera.height
        return lambda disparity: disparity[:, None] * sides

    def resized(self, box: ImageBox) -> Sized:
        """For a thing that was in this box."""
        was = self.disparity_at(box)
        return lambda disparity: (disparity / was).clip(0.4, 2.5)[:, None] * (box[2:] - box[:2])

    def place(
        self, node: Node, sized: Sized, proposed: ImageBox, graph: SceneGraph, edits: Sequence[Edit]
    ) -> ImageBox:
        """A box on its support that obeys the edits: roomy, central and near the proposed one."""
        holder = graph.supports()[node.id].object
        surface = (
            self._room & (self._owners == 0) if holder in (FLOOR, WALL) else self._owners == holder
        )
        facing = surface & (self._level != (holder == WALL))
        if holder == FLOOR:
            facing &= self._low(facing)
        surface = facing if facing.sum() > 3 or holder == FLOOR else surface
        rows, columns = np.nonzero(surface)
        feet, sides = (
            (np.column_stack([columns, rows]) + 0.5) / CELLS,
            sized(self._disparity[rows, columns]),
        )
        boxes = np.hstack([feet - sides * (0.5, 1), feet + sides * (0.5, 0)])
        allowed, own = np.ones(len(boxes), bool), [e for e in edits if e.subject == node.id]
        for edit in (e for e in own if e.object is not None and e.predicate not in SUPPORT):
            holds = RULES[edit.predicate](boxes, box_of(graph.node(edit.object or 0)))
            allowed &= holds != (edit.op == 'unrelate')
        if not allowed.any():
            texts = [edit.text for edit in own]
            raise Infeasible(f'no place in this image satisfies: {"; ".join(texts)}', texts)
        clear = cv2.distanceTransform(np.pad(surface, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        # A foot is the front of a base, whose middle is a little further up the image.
        middles = (rows - BASE * CELLS[0] * sides[:, 0]).clip(0).astype(int)
        cramped = 1 - (clear[middles, columns] / (ROOM * CELLS[0] * sides[:, 0])).clip(max=1)
        cut_off = (np.maximum(-boxes[:, :2], boxes[:, 2:] - 1).clip(0) / sides).sum(axis=1)
        taken = cv2.integral(((self._owners > 0) & (self._owners != holder)).view(np.uint8))
        left, top, right, bottom = (boxes.clip(0, 1) * (CELLS * 2)).astype(int).T
        covered = taken[bottom, right] - taken[top, right] - taken[bottom, left] + taken[top, left]
        far = np.linalg.norm(feet - (proposed[0::2].mean(), proposed[3]), axis=1)
        aside = np.linalg.norm(feet - sides * (0, 0.5) - 0.5, axis=1)
        costs = PROPOSED * far + CENTRAL * aside + CRAMPED * cramped + cut_off
        costs -= SMALL * np.log(sides[:, 0])
        costs += COVERING * covered / (sides * CELLS).prod(axis=1)
        return np.asarray(boxes[np.where(allowed, costs, np.inf).argmin()])


def _foot(image: Raster, box: ImageBox) -> float:
    column, row = (np.array([box[0::2].mean(), box[3]]) * CELLS).clip(0, np.subtract(CELLS, 1))
    return float(image[int(row), int(column)])
