"""What a goal changes, and how well a frame shows that."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import (
    Mask,
    Pixels,
    Points,
)
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.planning.goal import Goal
from scene_graph_ros.planning.moves import same_thing
from scene_graph_ros.sensors.frame import Frame

SEEN = 0.15  # the least share of an object that a frame must show
LARGE = 0.35  # the share of the image's side at which a change is as large as it need be
_SAMPLES = np.stack(np.meshgrid(*[np.linspace(-0.4, 0.4, 4)] * 3), axis=-1).reshape(-1, 3)


class OutOfView(InputError):
    """The frame does not show an object that the edits change. `nodes` are those objects."""

    def __init__(self, nodes: list[Node], advice: str = 'use a frame that shows it') -> None:
        names = ' and '.join(f'{node.label} {node.id}' for node in nodes)
        super().__init__(f'{names} {"are" if nodes[1:] else "is"} out of view; {advice}')
        self.nodes = nodes


class Alteration(NamedTuple):
    """One node before and after. It is None where it is not there."""

    old: Node | None
    new: Node | None

    @property
    def is_move(self) -> bool:
        return bool(self.old and self.new and same_thing(self.old, self.new))


def changes_of(goal: Goal) -> Iterator[Alteration]:
    old, new = ({n.id: n for n in graph.nodes if n.box} for graph in (goal.before, goal.graph))
    for i in sorted(old.keys() | new.keys()):
        if i not in old or i not in new or (old[i].box, old[i].label) != (new[i].box, new[i].label):
            yield Alteration(old.get(i), new.get(i))


def share_seen(frame: Frame, box: Box) -> float:
    """How much of a box is in the image and not behind something else."""
    assert frame.world_T_camera is not None
    pixels, inside, points = _projected(frame, box.placed(_SAMPLES * box.size))
    (u, v), rays = pixels[inside].astype(int).T, points[inside]
    depth = frame.depth[v, u]
    surfaces = transform(frame.world_T_camera, rays * (depth / rays[:, 2])[:, None])
    clear = (depth > rays[:, 2]) | box.contains(surfaces, 0.08)
    return float((clear + 0.5 * (depth == 0) * ~clear).sum() / len(_SAMPLES))


def share_in_image(frame: Frame, box: Box) -> float:
    """How much of a box is within the image's borders, by points that reach its faces."""
    return float(_projected(frame, box.placed(1.25 * _SAMPLES * box.size))[1].mean())


def _projected(frame: Frame, points: Points) -> tuple[Pixels, Mask, Points]:
    """The pixels of world points, which of them are in the image, and the points as it has them."""
    points = transform(invert(np.asarray(frame.world_T_camera)), points)
    pixels = np.rint(frame.camera.project(np.maximum(points, (-np.inf, -np.inf, 0.1))))
    inside = ((pixels >= 0) & (pixels < frame.depth.shape[::-1])).all(axis=1)
    return pixels, inside & (points[:, 2] > 0.1), points


def unseen(frame: Frame, changes: Iterable[Alteration], recalled: bool = False) -> list[Node]:
    """The changed objects that the frame misses, as they are now or else as they will be.

    With `recalled`, other frames show a moved object, so this one need only show its new place.
    """
    missed = []
    for change in changes:
        nodes = [node for node in change if node][: 2 if recalled and change.is_move else 1]
        if all(share_seen(frame, node.solid) < SEEN for node in nodes):
            missed.append(nodes[0])
    return missed


def fitness(
    frame: Frame, changes: Sequence[Alteration], beside: Sequence[Box] = (), recalled: bool = False
) -> float:
    """0 for a frame that will not do; higher the more wholly and the larger it shows each change.

    It is better for also showing the boxes `beside`. `recalled` is as for `unseen`.
    """
    if frame.color is None or unseen(frame, changes, recalled):
        return 0.0
    scores = []
    for old, new in changes:
        first, *rest = (_prominence(frame, node.solid) for node in (new, old) if node)
        # The result matters most, but it reads best beside the place that the thing has left.
        scores.append((0.002 + first) * (0.15 + rest[0] if rest else 1) ** 0.7)
    context = np.prod([0.5 + share_seen(frame, box) for box in beside])
    return float(np.exp(np.log(scores).mean()) * context * _upright(frame)) if scores else 1.0


def room_in_view(graph: SceneGraph, frame: Frame) -> float:
    """Higher for a frame that shows much bare floor and wall, and also some things to hide."""
    size = 40, 30
    depth = cv2.resize(frame.depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
    rays = frame.camera.resized(*size).unproject(depth)[depth > 0]
    points, shares = transform(np.asarray(frame.world_T_camera), rays), []
    for label in 'floor', 'wall':
        inside = [node.box.contains(points, 0.03) for node in graph.find(label) if node.box]
        shares.append(np.any(inside, axis=0).sum() / depth.size)
    things = max(len(points) / depth.size - sum(shares), 0)
    bare = (shares[0] + 0.01) * (shares[1] + 0.01)
    return float(bare * min(things + 0.01, 0.2) * _upright(frame))


def _upright(frame: Frame) -> float:
    """1 for a camera with no roll, and less for one with some, whose image is hard to read."""
    right, down = np.asarray(frame.world_T_camera)[2, :2]
    return float(10 ** (-down / max(np.hypot(right, down), 0.2) - 1))


def _prominence(frame: Frame, box: Box) -> float:
    """Up to 1, for a box that is wholly in view, central, and neither small nor overwhelming."""
    if (seen := share_seen(frame, box)) == 0:
        return 0.0
    pixels = _projected(frame, box.corners())[0]
    side = float(np.prod(np.ptp(pixels, axis=0).clip(1) / frame.depth.shape[::-1])) ** 0.5
    aside = np.linalg.norm(pixels.mean(axis=0) / frame.depth.shape[::-1] - 0.5)
    size, central = min(side / LARGE, 1, 2 * LARGE / side), 1 / (1 + 3 * float(aside) ** 2)
    return seen**2 * share_in_image(frame, box) ** 3 * size**1.5 * central
