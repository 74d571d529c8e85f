"""Which way an object faces, and its attributes (thesis 4.4.2)."""

import math

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import Colors, Directions, Indices, Points, kernel, thin
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.vocabulary import Kind

# The upper end of each colour's range of hue, in OpenCV's half degrees.
HUES = {'red': 8, 'orange': 20, 'yellow': 34, 'green': 82, 'blue': 130, 'purple': 155, 'pink': 170}
COLORS = (*HUES, 'red', 'brown', 'beige', 'white', 'grey', 'black')
_HUE_ENDS = np.array(list(HUES.values()))
_GREEN = COLORS.index('green')
_BROWN, _BEIGE, _WHITE, _GREY, _BLACK = range(len(HUES) + 1, len(COLORS))
_WEIGHTS = np.array([0.4 if name in ('black', 'grey') else 1 for name in COLORS])  # or shadow


def oriented(box: Box, kind: Kind, points: Points, normals: Directions, walls: list[Box]) -> Box:
    """Turn a box so that its +x is the object's front.

    The front is opposite a backrest, or else away from the wall behind, or else the seen side.
    """
    if kind.backed:
        high = points[points[:, 2] > box.top - 0.2 * box.size[2]]
        lean = box.local(high)[:, :2].mean(axis=0) / box.size[:2] if len(high) else np.zeros(2)
        if abs(lean).max() > 0.12:
            axis = int(abs(lean).argmax())
            angle = box.yaw + axis * math.pi / 2 + math.pi * (lean[axis] > 0)
            return box.facing(np.array([math.cos(angle), math.sin(angle)]))
    for wall in walls:
        corners = wall.local(box.corners())
        if abs(corners[:, 0].min()) < 0.2 and abs(corners[:, 1].mean()) < wall.size[1] / 2:
            turned = box.facing(np.array([math.cos(wall.yaw), math.sin(wall.yaw)]))
            if turned.size[0] < 1.2 * turned.size[1]:
                return turned
    angle = box.yaw + (box.size[0] > box.size[1]) * math.pi / 2
    across = np.array([math.cos(angle), math.sin(angle)])
    return box.facing(across if normals[:, :2].sum(axis=0) @ across >= 0 else -across)


def attributes(box: Box, kind: Kind, points: Points, colors: Colors | None) -> dict[str, str]:
    """Colour, shape, size for its class, and state, as far as each can be told."""
    found = {}
    if colors is not None:
        found['color'] = color_name(colors)
    if kind.structural:
        return found
    found['shape'] = _shape(box, points)
    low, high = kind.length
    if high < 10 * max(low, 0.1):
        rank = math.log(max(box.size[:2]) / low) / math.log(high / low)
        found['size'] = 'small' if rank < 0.25 else 'large' if rank > 0.75 else 'medium'
    if kind.is_a('laptop'):
        found['state'] = 'open' if box.size[2] > 0.1 else 'closed'
    return found


def color_name(colors: Colors) -> str:
    """The commonest basic colour among (N, 3) RGB values."""
    hsv = cv2.cvtColor(np.ascontiguousarray(thin(colors, 500))[None], cv2.COLOR_RGB2HSV)
    lit = hsv[0, :, 2] > 6  # anything darker is black whatever its paint
    codes = _color_numbers(hsv[0, lit] if lit.mean() > 0.1 else hsv[0])
    votes = np.bincount(codes, minlength=len(COLORS)) * _WEIGHTS
    votes[0] += votes[len(HUES)]  # red is at both ends of the hues
    return COLORS[votes.argmax()]


@kernel
def _color_numbers(hsv: Colors) -> Indices:
    """The index in `COLORS` of each of (N, 3) hues, saturations and values."""
    numbers = np.empty(len(hsv), np.int64)
    for i in range(len(hsv)):
        hue, saturation, value = hsv[i, 0], hsv[i, 1], hsv[i, 2]
        # Lamps and daylight tint dark things warm or blue, but not green, so less green is enough.
        warm, leafy = 6 < hue <= 26, 26 < hue <= _HUE_ENDS[_GREEN] and saturation > 60
        chroma = saturation * (value / 255) * (3.5 if leafy else 1.0)
        if value < 70 and chroma < 14:
            numbers[i] = _BLACK
        elif saturation < 35 and value > 190:
            numbers[i] = _WHITE
        elif saturation < 35 or chroma < 14:
            numbers[i] = _GREY
        elif warm and saturation < 110 and value > 125:
            numbers[i] = _BEIGE
        elif warm and value < 190:
            numbers[i] = _BROWN
        else:
            numbers[i] = _GREEN if leafy and value < 100 else np.searchsorted(_HUE_ENDS, hue)
    return numbers


def _shape(box: Box, points: Points) -> str:
    width, length = sorted(box.size[:2])
    plan = box.local(thin(points, 1000))[:, :2].astype(np.float32)
    fill = cv2.contourArea(cv2.convexHull(plan)) / (width * length)
    cornered = (np.linalg.norm(2 * plan / box.size[:2], axis=1) > 1.2).mean() > 0.03
    if min(box.size) < 0.12 * sorted(box.size)[1]:
        return 'flat'
    if width > 0.85 * length and fill > 0.72 and not cornered:  # a circle fills 0.785 of its square
        return 'round'
    if box.size[2] > 2 * length:
        return 'tall'
    return 'rectangular' if fill >= 0.84 else 'irregular'
