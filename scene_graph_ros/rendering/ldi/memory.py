"""What earlier frames really saw, for the pixels that this one hides."""

import math

import cv2
import numpy as np
from numpy import float32 as f32

from scene_graph_ros.errors import InputError
from scene_graph_ros.fusion.blocks import SIDE, voxels_of_block
from scene_graph_ros.fusion.carving import blocks_in_view
from scene_graph_ros.fusion.integration import VOXEL_SIZE, fuse_view
from scene_graph_ros.fusion.voxels import VoxelMap
from scene_graph_ros.geometry.arrays import (
    Array,
    ColorImage,
    Colors,
    DisparityImage,
    FeatureRows,
    Points,
    Pose,
    fast_kernel,
)
from scene_graph_ros.geometry.poses import invert, pose
from scene_graph_ros.geometry.surface import Surface
from scene_graph_ros.mapping.frontend.keyframes import KeyframeSelector
from scene_graph_ros.rendering.disparity import NOISE, reciprocal
from scene_graph_ros.rendering.keyframes import SourceFrames
from scene_graph_ros.rendering.ldi.repair import shrunk
from scene_graph_ros.rendering.ldi.sheets import Canvas, Recall
from scene_graph_ros.sensors.frame import Frame

REACH = 7.0  # metres
FOOTPRINT = f32(0.85 * VOXEL_SIZE)  # a splat's radius; any less leaves gaps in a surface
LARGEST = f32(10)  # pixels
TILE, SPREAD = 16, 2.0  # brightness is matched over about this many pixels, times this
PRIOR = 30.0  # what a tile with nothing to compare takes from the whole view
DARK = 25  # added to both sides, since a ratio of dark values means little


class Memory(SourceFrames):
    """Keyframes, from which removal copies at full resolution, and coloured surface voxels.

    The voxels serve the narrow bands behind depth edges, which every LDI needs all over the image.
    Those that a frame sees through are not recalled.
    """

    def __init__(self) -> None:
        super().__init__()
        self._grid, self._scans = VoxelMap(VOXEL_SIZE), 0
        self._origin: Points = np.zeros(3)
        self._gate = KeyframeSelector(metres=0.15, radians=math.radians(9), seconds=0.35, frames=12)
        self._near = np.empty((0, 7), f32)  # as `_gather` gave them for the last keyframe

    def add(self, frame: Frame) -> None:
        """Take in a posed colour frame without building its LDI."""
        if frame.world_T_camera is None or frame.color is None:
            raise InputError('a memory needs frames with colour and a world_T_camera')
        self.recall(frame, Canvas.of(frame.color, reciprocal(frame.depth), frame.camera))

    def recall(self, frame: Frame, canvas: Canvas) -> Recall:
        """Take in a posed frame, and give the means to look behind it."""
        assert frame.world_T_camera is not None and frame.color is not None
        self.keep(frame, live=True)
        if self._scans == 0:
            self._origin = np.round(frame.world_T_camera[:3, 3], -3)
        map_T_camera, grid = pose(-self._origin) @ frame.world_T_camera, self._grid
        measured = canvas.placed(shrunk(reciprocal(frame.depth)))
        view = invert(map_T_camera).astype(f32), canvas.camera.lens, measured, canvas.color
        splats, sums = _project(self._near, *view)
        if self._gate.opens(map_T_camera, frame.stamp):
            now, then = sums.sum(axis=(0, 1)).reshape(2, 3) + 20 * PRIOR
            color = cv2.transform(frame.color, np.diag(then / now))  # at the memory's exposure
            surface = Surface.of(frame.depth, frame.camera)
            grid.erase(fuse_view(grid, self._scans, surface, color, map_T_camera, REACH)[1])
            self._scans += 1
            blocks = blocks_in_view(grid, canvas.camera.padded(canvas.pad), map_T_camera, REACH)
            self._near = _gather(grid.cells, grid.voxels, blocks, map_T_camera[:3, 3].astype(f32))
            splats, sums = _project(self._near, *view)
        # Behind a guessed depth, what is remembered may be the wrong surface.
        trusted = (measured > 0) | (canvas.disparity == 0)
        gains = cv2.resize(_gains(sums), canvas.disparity.shape[::-1])
        return lambda ceiling: _draw(splats, gains, ceiling * trusted)


def _gains(sums: Array) -> Colors:
    """How much brighter each part of the view is now. Gloss and vignetting make that vary."""
    whole = sums.sum(axis=(0, 1)) + 20 * PRIOR
    local = np.dstack([cv2.GaussianBlur(half, (0, 0), SPREAD) for half in np.dsplit(sums, 2)])
    local += whole * (PRIOR / whole.mean())
    return local[..., :3] / local[..., 3:]


@fast_kernel
def _gather(cells: Array, voxels: Array, blocks: Array, eye: Points) -> Array:
    """The position, weight and RGB of each voxel that faces the eye and was not seen through."""
    total, held, misses = 0, np.empty(SIDE**3, np.uint32), np.empty(SIDE**3, np.uint8)
    for block in blocks:
        total += voxels_of_block(cells, block, held)
    out, count = np.empty((total, 7), f32), 0
    for block in blocks:
        filled = voxels_of_block(cells, block, held)
        for i in range(filled):  # in a loop with no branches, the cache misses overlap
            misses[i] = voxels[held[i]]['misses']
        for i in range(filled):
            voxel, facing = voxels[held[i]], f32(0)
            for k in range(3):
                facing += voxel['normal'][k] * (eye[k] - voxel['point'][k])
                out[count, k], out[count, 4 + k] = voxel['point'][k], voxel['color'][k]
            out[count, 3] = min(voxel['hits'], 4)
            count += (misses[i] == 0) & (facing > -0.2)
    return out[:count]


@fast_kernel
def _project(
    near: Array, m: Pose, lens: tuple[float, ...], measured: DisparityImage, color: ColorImage
) -> tuple[Array, Array]:
    """The hidden voxels as column, row, disparity, radius, weight and RGB.

    Also, for each tile, the sums of RGB now and as remembered, over a sample of those in view.
    """
    (height, width), count = measured.shape, 0
    fx, fy, cx, cy = f32(lens[0]), f32(lens[1]), f32(lens[2]), f32(lens[3])
    out, sums = (
        np.empty((len(near), 8), f32),
        np.zeros((height // TILE + 1, width // TILE + 1, 6), f32),
    )
    for i in range(len(near)):
        x, y, z = near[i, 0], near[i, 1], near[i, 2]
        d = f32(1) / max(m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3], f32(0.1))
        u = fx * d * (m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]) + cx
        v = fy * d * (m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]) + cy
        if not (d < 5 and 0 <= u < width - 1 and 0 <= v < height - 1):
            continue
        row, column = np.uint32(v + f32(0.5)), np.uint32(u + f32(0.5))
        seen = measured[row, column]
        if seen == 0 or d < seen - NOISE:
            out[count, 0], out[count, 1], out[count, 2] = u, v, d
            out[count, 3] = min(max(FOOTPRINT * fx * d, f32(1)), LARGEST)
            for k in range(4):
                out[count, 4 + k] = near[i, 3 + k]
            count += 1
        elif i % 5 == 0 and d < seen + NOISE:
            for k in range(3):
                sums[row // TILE, column // TILE, k] += color[row, column, k] + DARK
                sums[row // TILE, column // TILE, 3 + k] += near[i, 4 + k] + DARK
    return out[:count], sums


@fast_kernel
def _draw(splats: FeatureRows, gains: Colors, ceiling: DisparityImage) -> tuple[Array, Array]:
    """The nearest surface whose disparity is below `ceiling`: that, and its texels."""
    height, width = ceiling.shape
    nearest, sums = np.zeros((height, width), f32), np.zeros((height, width, 4), f32)
    for blending in (False, True):
        for i in range(len(splats)):
            u, v, d, radius = splats[i, 0], splats[i, 1], splats[i, 2], splats[i, 3]
            if d > ceiling[int(v + 0.5), int(u + 0.5)]:
                continue
            for y in range(max(int(v - radius + 1), 0), min(int(v + radius) + 1, height)):
                for x in range(max(int(u - radius + 1), 0), min(int(u + radius) + 1, width)):
                    if not blending:
                        nearest[y, x] = max(nearest[y, x], d * (d <= ceiling[y, x]))
                    elif nearest[y, x] - 2 * NOISE < d <= nearest[y, x]:
                        weight = splats[i, 4] / (
                            f32(0.3) + ((f32(x) - u) ** 2 + (f32(y) - v) ** 2) / radius**2
                        )
                        sums[y, x, 3] += weight
                        for k in range(3):
                            sums[y, x, k] += weight * splats[i, 5 + k]
    texels = np.zeros((height, width, 4), np.uint8)
    for y in range(height):
        for x in range(width):
            for k in range(3 if nearest[y, x] > 0 else 0):
                texels[y, x, k] = min(
                    gains[y, x, k] * sums[y, x, k] / sums[y, x, 3] + f32(0.5), f32(255)
                )
    return nearest, texels
