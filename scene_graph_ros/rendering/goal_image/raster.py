"""Triangles in a camera's frame, drawn with a depth buffer."""

from typing import NamedTuple

import numpy as np

from scene_graph_ros.geometry.arrays import (
    DisparityImage,
    FeatureRows,
    Indices,
    Points,
    Raster,
    kernel,
)
from scene_graph_ros.geometry.camera import Camera

NEAREST = 0.05  # metres


class Rasterized(NamedTuple):
    """For each pixel: the disparity or 0, a face, and that face's values at that place."""

    disparity: DisparityImage
    faces: Indices
    values: FeatureRows


def triangles(vertices: Points, faces: Indices, values: FeatureRows, camera: Camera) -> Rasterized:
    """Both sides are drawn. `values` has a row for each vertex."""
    shape, near = (camera.height, camera.width), vertices[:, 2] > NEAREST
    depth = np.where(near, vertices[:, 2], 1)
    pixels = camera.project(np.column_stack([vertices[:, :2], depth]))
    out = Rasterized(
        np.zeros(shape, 'f4'), np.zeros(shape, 'i4'), np.zeros((*shape, values.shape[1]), 'f4')
    )
    corners = np.column_stack([pixels, near / depth]).astype(np.float64)
    _triangles(corners, np.ascontiguousarray(faces, np.int64), values.astype(np.float32, 'C'), *out)
    return out


@kernel
def _triangles(
    corners: Points,
    faces: Indices,
    values: FeatureRows,
    disparity: DisparityImage,
    drawn: Indices,
    out: Raster,
) -> None:
    height, width = disparity.shape
    for face in range(len(faces)):
        i, j, k = faces[face]
        (ax, ay, a), (bx, by, b), (cx, cy, c) = corners[i], corners[j], corners[k]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if min(a, b, c) == 0 or area == 0:
            continue
        left, right = max(min(ax, bx, cx), 0), min(max(ax, bx, cx), width - 1)
        top, bottom = max(min(ay, by, cy), 0), min(max(ay, by, cy), height - 1)
        for y in range(int(np.ceil(top)), int(np.floor(bottom)) + 1):
            for x in range(int(np.ceil(left)), int(np.floor(right)) + 1):
                s = ((x - ax) * (cy - ay) - (y - ay) * (cx - ax)) / area
                t = ((bx - ax) * (y - ay) - (by - ay) * (x - ax)) / area
                level = (1 - s - t) * a + s * b + t * c
                if min(s, t, 1 - s - t) > -1e-6 and level > disparity[y, x]:
                    disparity[y, x], drawn[y, x] = level, face
                    for n in range(values.shape[1]):
                        total = (1 - s - t) * a * values[i, n] + s * b * values[j, n]
                        out[y, x, n] = (total + t * c * values[k, n]) / level
