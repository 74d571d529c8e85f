"""What a goal changes, and how well a frame shows that."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import (
    BoxRows,
    Fractions,
    Mask,
    Pixels,
    Points,
    Scores,
)
from scene_graph_ros.geometry.box import Box, placed_in
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.graph.model import Node
from scene_graph_ros.planning.goal import Goal
from scene_graph_ros.planning.moves import same_thing
from scene_graph_ros.sensors.frame import Frame

SEEN = 0.15  # the least share of an object that a frame must show
LARGE = 0.35  # the share of the image's side at which a change is as large as it need be
ITS_OWN = 0.08  # metres outside a box, within which a surface is of the thing in it
IN_VIEW, UNSEEN = 2.0, 1e-3  # log odds for each log of a place's prominence; the least of that
SLIVER = 0.33  # of a box that is in the image
BORDER = 0.04  # of the image's side; a thing that is nearer to its border seems cut off
LEAN = 0.45  # radians by which an upright thing may lean in the image, at half the worth
ROLL = 0.35  # and by which the camera may be rolled
_CORNERS = Box((0, 0, 0), (1, 1, 1)).corners()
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
    return float(_shares_seen(frame, box.row[None], ITS_OWN)[0])


def in_view(frames: Mapping[Frame, float], rows: BoxRows) -> Scores:
    """Log odds for empty places that one of some frames, each of some worth, would show well."""
    best = np.full(len(rows), UNSEEN)
    for frame, worth in frames.items():
        x, y = (np.asarray(frame.world_T_camera)[:2, 3] - rows[:, :2]).T
        front = 0.7 + 0.3 * np.cos(rows[:, 6] - np.arctan2(y, x))
        best = np.maximum(best, worth * _upright(frame) * front * _prominence(frame, rows, 0.0))
    return np.asarray(IN_VIEW * np.log(best))


def _shares_seen(frame: Frame, rows: BoxRows, own: float) -> Fractions:
    """A surface within `own` metres of a box is the thing in it. With 0, none is."""
    pixels, inside, points = _projected(frame, placed_in(rows, _SAMPLES * rows[:, None, 3:6]))
    u, v = np.moveaxis(pixels * inside[..., None], -1, 0).astype(int)
    depth = frame.depth[v, u]
    clear = depth > points[..., 2]
    if own:
        surfaces = points * (depth / points[..., 2].clip(0.1))[..., None]
        surfaces = transform(np.asarray(frame.world_T_camera), surfaces)
        clear |= [Box.from_row(r).contains(s, own) for r, s in zip(rows, surfaces, strict=True)]
    return np.asarray((inside * np.where(depth == 0, 0.5, clear)).mean(axis=1))


def share_in_image(frame: Frame, box: Box) -> float:
    """How much of a box is within the image's borders, by points that reach its faces."""
    return float(_projected(frame, box.placed(1.25 * _SAMPLES * box.size))[1].mean())


def _projected(frame: Frame, points: Points) -> tuple[Pixels, Mask, Points]:
    """The pixels of world points, which of them are in the image, and the points as it has them."""
    points = transform(invert(np.asarray(frame.world_T_camera)), points)
    pixels = np.rint(frame.camera.project(np.maximum(points, (-np.inf, -np.inf, 0.1))))
    inside = ((pixels >= 0) & (pixels < frame.depth.shape[::-1])).all(axis=-1)
    return pixels, inside & (points[..., 2] > 0.1), points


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
    for change in changes:
        boxes = [node.solid for node in change[::-1] if node]
        if not change.is_move and boxes[1:] and boxes[0].shared_volume(boxes[1]):
            # A replacement and the thing that it replaces must both be in the picture.
            boxes = [Box.around(np.vstack([box.corners() for box in boxes]), boxes[1].yaw)]
        first, *rest = (_prominence(frame, box.row[None], ITS_OWN)[0] for box in boxes)
        # A sliver of the old place at the border shows nothing, and is hard to outline.
        first *= 0.5 if rest and 0 < share_in_image(frame, boxes[1]) < SLIVER else 1
        # The result matters most, but it reads best beside the place that the thing has left.
        scores.append((1e-4 + first) * (0.15 + rest[0] if rest else 1) ** 0.7)
    named = np.prod([0.5 + share_seen(frame, box) for box in beside])
    return float(np.exp(np.log(scores).mean()) * named * _upright(frame)) if scores else 1.0


def _upright(frame: Frame) -> float:
    """1 for a camera with no roll, and less for one with some, whose image is hard to read."""
    right, down = np.asarray(frame.world_T_camera)[2, :2]
    return float(
        1 / (1 + (np.arctan2(right, -down) * min(np.hypot(right, down) / 0.2, 1) / ROLL) ** 2)
    )


def _prominence(frame: Frame, rows: BoxRows, own: float) -> Scores:
    """Up to 1, for a box that is wholly in view, central, and neither small nor overwhelming."""
    if not (seen := _shares_seen(frame, rows, own)).any():
        return seen
    pixels = _projected(frame, placed_in(rows, _CORNERS * rows[:, None, 3:6]))[0]
    shares = pixels / frame.depth.shape[::-1]
    spans = np.ptp(shares, axis=1).clip(1e-3)
    side = spans.prod(axis=1) ** 0.5
    size = np.minimum(side / LARGE, 2 * LARGE / side).clip(max=1)
    central = 1 / (1 + 3 * ((shares.mean(axis=1) - 0.5) ** 2).sum(axis=1))
    within = (np.ptp(shares.clip(BORDER, 1 - BORDER), axis=1) / spans).prod(axis=1)
    # A camera that looks down makes tall things lean at the sides of its image.
    right, down = (pixels[:, 4:] - pixels[:, :4]).sum(axis=1).T
    lean = np.arctan2(right, -down) * (rows[:, 5] / rows[:, 3:5].max(axis=1)).clip(max=1)
    return np.asarray((seen * within) ** 2.5 * size**1.5 * central / (1 + (lean / LEAN) ** 2))
