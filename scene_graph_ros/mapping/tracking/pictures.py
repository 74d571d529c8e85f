"""A picture of each object, cut from the keyframe that shows it largest and sharpest."""

from dataclasses import replace

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, Ids, groups
from scene_graph_ros.mapping.frontend.keyframes import Keyframe
from scene_graph_ros.mapping.tracking.tracker import TrackedObject
from scene_graph_ros.perception.upright import turned

PICTURE_SIDE = 160
MIN_PIXELS = 12
CUT_OFF = 0.15  # the worth of a view in which the object runs out of the image


def take_pictures(objects: dict[int, TrackedObject], owners: Ids, keyframe: Keyframe) -> None:
    """`owners` is the node id at each pixel of the keyframe's working grid, or 0."""
    if (color := keyframe.color) is None:
        return
    (height, width), stride = keyframe.surface.depth.shape, keyframe.surface.stride
    for node_id, pixels in groups(np.where(owners > 0, owners, -1)).items():
        old = objects.get(node_id)
        if old is None or len(pixels) < max(MIN_PIXELS, old.picture_score):
            continue
        stray = len(pixels) // 100
        rows, columns = np.divmod(pixels, width)
        (top, bottom), (left, right) = (np.sort(a)[[stray, -1 - stray]] for a in (rows, columns))
        whole = min(top, left, height - 1 - bottom, width - 1 - right) >= 3
        score = len(pixels) * keyframe.sharpness**2 * (1 if whole else CUT_OFF)
        if score > old.picture_score:
            pad = 2 + max(bottom - top, right - left) // 8
            crop = color[max(top - pad, 0) * stride : (bottom + pad) * stride]
            crop = crop[:, max(left - pad, 0) * stride : (right + pad) * stride]
            picture = _jpeg(crop, keyframe.turns)
            objects[node_id] = replace(old, picture=picture, picture_score=score)


def _jpeg(color: ColorImage, turns: int) -> bytes:
    scale = min(1.0, PICTURE_SIDE / max(color.shape))
    size = [max(1, round(side * scale)) for side in color.shape[1::-1]]
    small = turned(cv2.resize(color, size, interpolation=cv2.INTER_AREA), turns)
    return cv2.imencode('.jpg', cv2.cvtColor(small, cv2.COLOR_RGB2BGR))[1].tobytes()
