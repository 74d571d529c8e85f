"""A noisy RGB-D camera, carried round a room."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from scene_graph_ros.geometry.arrays import ColorImage, DepthImage, Pose
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, pose
from scene_graph_ros.sensors.frame import Frame, Masks
from scene_graph_ros.sim.render import Renderer, SimulatedView
from scene_graph_ros.sim.rooms import SimulatedRoom

CAMERA = Camera(width=640, height=480, fx=460.0, fy=460.0, cx=319.5, cy=239.5)
RATE = 5.0
FRAMES = 120
START = 1_700_000_000.0
WALL_CLEARANCE = 1.15


@dataclass(frozen=True)
class Noise:
    """A stereo depth camera's faults, and those of the SLAM system that poses it."""

    depth: float = 0.002  # standard deviation at 1 m; it grows with the square of the range
    grazing: float = 0.12  # surfaces seen at a smaller cosine give no depth
    color: float = 2.0
    position: float = 0.003
    angle: float = 0.001

    @classmethod
    def drawn(cls, rng: np.random.Generator) -> 'Noise':
        return cls(*(value * rng.uniform(0.6, 1.4) for value in vars(cls()).values()))

    def jitter(self, rng: np.random.Generator) -> Pose:
        """The error of one pose."""
        return pose(rng.normal(0, self.position, 3), (*rng.normal(0, self.angle / 2, 3), 1))

    def spoil(self, view: SimulatedView, rng: np.random.Generator) -> tuple[ColorImage, DepthImage]:
        """The colour and the depth that the camera would report."""
        height, width = view.depth.shape
        speckle = rng.standard_normal((height // 3 + 1, width // 3 + 1), np.float32)
        depth = view.depth + 1.4 * self.depth * view.depth**2 * cv2.resize(speckle, (width, height))
        edges = cv2.morphologyEx(view.depth, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        depth[(view.slant < self.grazing) | (edges > 0.08 * view.depth) | (view.depth < 0.3)] = 0
        grain = self.color * rng.standard_normal((height, width, 1), np.float32)
        color = (
            cv2.GaussianBlur(view.color, (3, 3), 0.7) * np.float32(rng.uniform(0.95, 1.05)) + grain
        )
        return color.clip(0, 255).astype(np.uint8), np.round(depth, 3).astype(np.float32)


def path(room: SimulatedRoom, seed: int, frames: int) -> list[Pose]:
    """world_T_camera for two laps: one looking across the room, then one along its walls."""
    rng = np.random.default_rng([room.seed, seed, 2])
    start, direction, eye = (
        rng.uniform(0, 2 * math.pi),
        rng.choice([-1, 1]),
        rng.uniform(1.35, 1.65),
    )
    phase, half, poses = rng.uniform(0, 2 * math.pi), np.divide(room.size, 2), []
    for lap in np.linspace(0, 2, frames):
        angle, outward = (
            start + direction * 2 * math.pi * lap,
            1 / (1 + math.exp(16 * (1.05 - lap))),
        )
        radius = (half - WALL_CLEARANCE) * (1 - 0.55 * outward)
        position = (
            *(half + radius * (math.cos(angle), math.sin(angle))),
            eye + 0.03 * math.sin(40 * lap),
        )
        yaw = angle + direction * math.pi * (0.9 * outward - 1) + 0.35 * math.sin(19 * lap + phase)
        pitch = 0.42 + 0.17 * math.sin(27 * lap + phase)
        poses.append(
            pose(position, Rotation.from_euler('ZY', (yaw, pitch)).as_quat()) @ BODY_T_OPTICAL
        )
    return poses


def walk(
    room: SimulatedRoom,
    seed: int = 0,
    *,
    frames: int = FRAMES,
    rate: float = RATE,
    camera: Camera = CAMERA,
    start: float = START,
    renderer: Renderer | None = None,
) -> Iterator[Frame]:
    """The frames of one visit, each with the true masks."""
    rng = np.random.default_rng([room.seed, seed, 3])
    renderer, noise = renderer or Renderer(room), Noise.drawn(rng)
    names = {item.id: item.label for item in room.items}
    for i, world_T_camera in enumerate(path(room, seed, frames)):
        view = renderer.view(camera, world_T_camera)
        color, depth = noise.spoil(view, rng)
        yield Frame(
            color=color,
            depth=depth,
            camera=camera,
            world_T_camera=world_T_camera @ noise.jitter(rng),
            stamp=start + i / rate,
            masks=Masks(ids=view.ids, names=names),
        )
