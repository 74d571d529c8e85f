"""Warping and inpainting on real stereo pairs, beside what Open3D and OpenCV give."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from pydantic import PositiveFloat

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.evaluation.pixels import psnr
from scene_graph_ros.files import read_json, reading
from scene_graph_ros.geometry.arrays import Array, ColorImage, Mask, Pose
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.geometry.masks import grown
from scene_graph_ros.geometry.poses import invert, pose
from scene_graph_ros.rendering.inpainting import inpaint
from scene_graph_ros.rendering.ldi.building import KINDS, build_ldi
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.recordings.pairs import read_pair
from scene_graph_ros.sensors.recordings.photos import read_picture
from scene_graph_ros.validation import Record, validated

HOLES = 16  # in each left image
RADII = 12, 45  # pixels


class Rig(Record):
    """Two rectified cameras. The baseline is in metres, and the rest in pixels."""

    f: PositiveFloat
    cx_left: float
    cx_right: float
    cy: float
    baseline: float


class StereoPair(NamedTuple):
    left: Frame
    right: Frame  # which has no depth
    left_T_right: Pose


def read_pairs(folder: Path, config: Config) -> list[StereoPair]:
    """Each subfolder has left.png, left.depth.png in millimetres, right.png and rig.json."""
    pairs = [_read(rig, config) for rig in sorted(folder.glob('*/rig.json'))]
    if not pairs:
        raise InputError(f'no folder in {folder} has a rig.json; see docs/evaluation.md')
    return pairs


def _read(file: Path, config: Config) -> StereoPair:
    with reading(file):
        rig = validated(Rig, read_json(file))
    lens = {
        'input.intrinsics': f'{rig.f},{rig.f},{rig.cx_left},{rig.cy}',
        'input.depth_scale': 1000,
    }
    images = file.with_name('left.png'), file.with_name('left.depth.png')
    left = read_pair(*images, config.changed(lens).input)
    color = read_picture(file.with_name('right.png'))[0][..., :3]
    right = Frame(color=color, camera=replace(left.camera, cx=rig.cx_right))
    return StereoPair(left, right, pose((rig.baseline, 0, 0)))


def table(folder: Path, config: Config) -> Iterator[str]:
    pairs = read_pairs(folder, config)
    yield from _warps(pairs, config)
    yield from _holes([pair.left for pair in pairs], config)


def _warps(pairs: list[StereoPair], config: Config) -> Iterator[str]:
    gains = defaultdict[str, list[list[float]]](list)
    for left, right, left_T_right in pairs:
        splat, holes = _splatted(left, invert(left_T_right), right.camera)
        peer, truth = _telea(splat, holes), np.asarray(right.color, int)
        inside = np.cumsum(~holes[:, ::-1], axis=1)[:, ::-1] > 0  # the left camera's view
        for kind in KINDS:
            ours = build_ldi(left, layers=kind, config=config).render(left_T_right, right.camera)
            gains[kind].append(
                [_gain(ours.color, peer, truth, m) for m in (inside, inside & holes)]
            )
    yield f"{len(pairs)} left views warped to the right; dB over Open3D's splat filled by Telea,"
    yield "in the whole view and in the splat's holes:"
    for kind, rows in gains.items():
        yield '  {}: {:.2f}, {:.2f}'.format(kind, *np.mean(rows, axis=0))


def _splatted(frame: Frame, view_T_frame: Pose, camera: Camera) -> tuple[Array, Array]:
    """Open3D's picture of a frame's points, and the pixels that none reached."""
    import open3d as o3d

    rgbd = o3d.t.geometry.RGBDImage(*map(o3d.t.geometry.Image, (frame.color, frame.depth)))
    lens, view = o3d.core.Tensor(frame.camera.matrix), o3d.core.Tensor(view_T_frame)
    cloud = o3d.t.geometry.PointCloud.create_from_rgbd_image(
        rgbd, lens, depth_scale=1.0, depth_max=50.0
    )
    lens = o3d.core.Tensor(camera.matrix)
    splat = cloud.project_to_rgbd_image(camera.width, camera.height, lens, view, 1.0, 50.0)
    color = np.rint(255 * np.asarray(splat.color)).astype(np.uint8)
    return color, np.asarray(splat.depth)[..., 0] == 0


def _holes(frames: list[Frame], config: Config) -> Iterator[str]:
    rng, rows = np.random.default_rng(0), defaultdict[str, list[list[float]]](list)
    for frame in (frame for frame in frames for _ in range(HOLES)):
        hole, truth = _ellipse(frame.depth > 0, rng), np.asarray(frame.color)
        blank = replace(frame, color=truth * ~hole[..., None], depth=frame.depth * ~hole)
        peer, known = _telea(truth * ~hole[..., None], hole), hole & (frame.depth > 0)
        for quality in ('fast', 'learned'):
            settings, start = config.changed({'images.inpaint': quality}), time.perf_counter()
            filled = inpaint(blank, hole, settings)
            ms, color = 1000 * (time.perf_counter() - start), np.asarray(filled.color)
            ratio = _detail(color, grown(hole, -4)) / _detail(truth, grown(hole, -4))
            wrong = float(abs(filled.depth[known] / frame.depth[known] - 1).mean())
            gain = _gain(color, peer, truth.astype(int), hole)
            rows[quality].append([gain, wrong, min(ratio, 1 / ratio), ms])
    yield f'{HOLES * len(frames)} holes; dB over Telea, relative error of depth, and the medians'
    yield 'of the share of the true detail and of the ms:'
    for quality, figures in rows.items():
        means, medians = np.mean(figures, axis=0), np.median(figures, axis=0)
        yield '  {}: {:.2f}, {:.4f}, {:.2f}, {:.0f}'.format(quality, *means[:2], *medians[2:])


def _ellipse(known: Array, rng: np.random.Generator) -> Array:
    """At random, round a pixel that has depth."""
    middle = np.flip(rng.choice(np.argwhere(known))).tolist()
    radii, angle = rng.integers(*RADII, 2).tolist(), rng.uniform(0, 180)
    return cv2.ellipse(np.zeros(known.shape, np.uint8), middle, radii, angle, 0, 360, (1,), -1) > 0


def _telea(color: ColorImage, hole: Mask) -> Array:
    return cv2.inpaint(color, hole.astype(np.uint8), 3, cv2.INPAINT_TELEA)


def _gain(ours: Array, peer: Array, truth: Array, where: Array) -> float:
    return psnr([ours[where] - truth[where]]) - psnr([peer[where] - truth[where]])


def _detail(color: ColorImage, where: Array) -> float:
    """The mean absolute Laplacian of the brightness, once that is smoothed by a pixel."""
    grey = cv2.cvtColor(color, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return float(abs(cv2.Laplacian(cv2.GaussianBlur(grey, (0, 0), 1), -1))[where].mean()) + 0.05
