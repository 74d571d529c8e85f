"""What earlier frames really saw, for the pixels that this one hides."""

import math

import cv2
import numpy as np
from numpy import float32 as f32

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Array, fast_kernel
from scene_graph_ros.geometry.poses import invert, pose
from scene_graph_ros.geometry.surface import Surface
from scene_graph_ros.layers.disparity import NOISE, reciprocal
from scene_graph_ros.layers.sheets import Canvas, Recall
from scene_graph_ros.mapping.carving import blocks_in_view
from scene_graph_ros.mapping.fusion import VOXEL_SIZE, fuse_view
from scene_graph_ros.mapping.keyframes import Gate
from scene_graph_ros.mapping.scene import Scene
from scene_graph_ros.mapping.voxels import SIDE, occupied_cells
from scene_graph_ros.sensors.frame import Frame

REACH = 7.0  # metres
FOOTPRINT = f32(0.85)  # a splat's radius in voxel sides; any less leaves gaps in a surface
LARGEST = f32(10)  # pixels
TILE, SPREAD = 16, 2.0  # brightness is matched over about this many pixels, times this
PRIOR = 30.0  # what a tile with nothing to compare takes from the whole view
DARK = 25  # added to both sides, since a ratio of dark values means little


class Memory:
    """Coloured surface voxels, as the mapper has. What a frame sees through is not recalled."""

    def __init__(self) -> None:
        self._scene: Scene | None = None
        self._gate = Gate(metres=0.05, radians=math.radians(4), seconds=0.19, frames=6)

    def add(self, frame: Frame) -> None:
        """Take in a posed colour frame without building its LDI."""
        if frame.world_T_camera is None or frame.color is None:
            raise InputError('a memory needs frames with colour and a world_T_camera')
        self.recall(frame, Canvas.of(frame.color, reciprocal(frame.depth), frame.camera))

    def recall(self, frame: Frame, canvas: Canvas) -> Recall:
        """Take in a posed frame, and give the means to look behind it."""
        assert frame.world_T_camera is not None and frame.color is not None
        scene = self._scene = self._scene or Scene(
            VOXEL_SIZE, np.round(frame.world_T_camera[:3, 3], -3)
        )
        map_T_camera, grid = pose(-scene.origin) @ frame.world_T_camera, scene.grid
        blocks = blocks_in_view(grid, canvas.camera, map_T_camera, REACH)
        view = invert(map_T_camera).astype(f32), canvas.camera.lens, canvas.disparity.shape
        splats = _splats(grid.cells, grid.voxels, blocks, grid.size, *view)
        surface = Surface.of(frame.depth, frame.camera)
        measured = canvas.placed(reciprocal(surface.depth))
        sums = _compare(splats, measured, canvas.color)
        if self._gate.opens(map_T_camera, frame.stamp):
            scene.stamps.append(frame.stamp)
            now, then = sums.sum(axis=(0, 1)).reshape(2, 3) + 20 * PRIOR
            color = cv2.transform(frame.color, np.diag(then / now))  # at the memory's exposure
            fuse_view(scene, surface, color, map_T_camera, REACH)
        # Behind a guessed depth, what is remembered may be the wrong surface.
        trusted = (measured > 0) | (canvas.disparity == 0)
        gains = cv2.resize(_gains(sums), canvas.disparity.shape[::-1])
        return lambda ceiling: _draw(splats, gains, ceiling * trusted)


def _gains(sums: Array) -> Array:
    """How much brighter each part of the view is now. Gloss and vignetting make that vary."""
    whole = sums.sum(axis=(0, 1)) + 20 * PRIOR
    local = np.dstack([cv2.GaussianBlur(half, (0, 0), SPREAD) for half in np.dsplit(sums, 2)])
    local += whole * (PRIOR / whole.mean())
    return local[..., :3] / local[..., 3:]


@fast_kernel
def _splats(
    cells: Array, voxels: Array, blocks: Array, size: float,
    m: Array, lens: tuple[float, ...], shape: tuple[int, int],
) -> Array:  # fmt: skip
    """Column, row, disparity, radius, weight and RGB of each voxel that faces the camera."""
    total, occupied = 0, np.empty(SIDE**3, np.int64)
    for block in blocks:
        total += occupied_cells(cells, block, occupied)
    out, count = np.empty((total, 8), f32), 0
    for block in blocks:
        for i in range(occupied_cells(cells, block, occupied)):
            voxel = voxels[cells[block, occupied[i]] - 1]
            p, n = voxel['point'], voxel['normal']
            x = m[0, 0] * p[0] + m[0, 1] * p[1] + m[0, 2] * p[2] + m[0, 3]
            y = m[1, 0] * p[0] + m[1, 1] * p[1] + m[1, 2] * p[2] + m[1, 3]
            z = m[2, 0] * p[0] + m[2, 1] * p[1] + m[2, 2] * p[2] + m[2, 3]
            facing = f32(0)
            for k in range(3):
                facing += n[k] * (m[0, k] * x + m[1, k] * y + m[2, k] * z)
            if z < 0.2 or facing > 0.1 * z or voxel['misses'] or not voxel['painted']:
                continue
            u, v = lens[0] * x / z + lens[2], lens[1] * y / z + lens[3]
            if 0 <= u < shape[1] - 1 and 0 <= v < shape[0] - 1:
                out[count, 0], out[count, 1], out[count, 2] = u, v, 1 / z
                out[count, 3] = min(max(FOOTPRINT * size * lens[0] / z, 1.0), LARGEST)
                out[count, 4] = min(voxel['hits'], 4)
                for k in range(3):
                    out[count, 5 + k] = voxel['color'][k]
                count += 1
    return out[:count]


@fast_kernel
def _compare(splats: Array, measured: Array, color: Array) -> Array:
    """For each tile, the sums of RGB now and as remembered, over the splats that are in view."""
    sums = np.zeros((measured.shape[0] // TILE + 1, measured.shape[1] // TILE + 1, 6), f32)
    for i in range(len(splats)):
        v, u = int(splats[i, 1] + 0.5), int(splats[i, 0] + 0.5)
        ahead = splats[i, 2] - measured[v, u]
        if measured[v, u] > 0 and abs(ahead) < NOISE:
            for k in range(3):
                sums[v // TILE, u // TILE, k] += color[v, u, k] + DARK
                sums[v // TILE, u // TILE, 3 + k] += splats[i, 5 + k] + DARK
    return sums


@fast_kernel
def _draw(splats: Array, gains: Array, ceiling: Array) -> tuple[Array, Array]:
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
