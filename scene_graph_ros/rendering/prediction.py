"""Depth for a frame that has only colour."""

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import (
    ColorImage,
    DepthImage,
    Mask,
    Raster,
)
from scene_graph_ros.geometry.camera import Camera, resized
from scene_graph_ros.sensors.frame import Frame

if TYPE_CHECKING:
    from torch import Tensor

    from scene_graph_ros.nets.depth_model import DepthModel

NEAREST, FURTHEST = 0.1, 80.0  # metres
JUMP = 0.2  # in the log of depth; a ramp that is steeper is an edge that the network blurred


class Prediction(NamedTuple):
    """(H, W) metres, which pixels show an object rather than the room, and DINOv2's features."""

    depth: DepthImage
    foreground: Mask
    features: 'Tensor'


def with_depth(frame: Frame, config: Config) -> Frame:
    """The frame itself, unless it came without depth."""
    return predict_depth(frame, config) if frame.color_only else frame


def predict_depth(frame: Frame, config: Config | None = None) -> Frame:
    """The frame with depth from its colour alone, and with `measured` false."""
    return replace(frame, depth=predict(frame, config or Config()).depth, measured=False)


def predict(frame: Frame, config: Config) -> Prediction:
    from scene_graph_ros.nets.features import features
    from scene_graph_ros.nets.monocular import MODEL, DepthHead
    from scene_graph_ros.nets.running import trained

    if frame.color is None:
        raise InputError('depth is predicted from colour, and this frame has none')
    settings, device, size = config.images, config.compute.device, frame.depth.shape[::-1]
    run = trained(MODEL, DepthHead, settings.weights, device)
    encoded = features(settings.encoder, device)(frame.color)
    logs, logits = (
        part[0].numpy()
        for part in run(run.net, encoded, *head_inputs(frame.color, frame.camera, encoded))
    )
    if settings.depth_model:
        logs = _named_model(settings.depth_model, device)(frame.color, logs)
    depth = np.exp(_sharpened(logs, size)).clip(NEAREST, FURTHEST)
    return Prediction(depth, cv2.resize(logits, size) > 0, encoded)


def head_inputs(color: ColorImage, camera: Camera, encoded: 'Tensor') -> tuple['Tensor', 'Tensor']:
    """What the head takes beside the features."""
    from scene_graph_ros.nets.monocular import ENLARGED
    from scene_graph_ros.nets.running import planes

    small = resized(color, ENLARGED * encoded.shape[3], ENLARGED * encoded.shape[2])
    image = planes([small / 127.5 - 1])
    return image, image.new_tensor([[camera.fx / camera.width, camera.fy / camera.height]])


@cache
def _named_model(name: str, device: str) -> 'DepthModel':
    from scene_graph_ros.nets.depth_model import DepthModel

    return DepthModel(name, device)


def _sharpened(logs: Raster, size: tuple[int, ...]) -> Raster:
    """Enlarged, with each pixel of a steep ramp moved to its nearer end, or views would smear."""
    reach = np.ones((3, 3), np.uint8)
    low, smooth, high = (
        cv2.resize(image, size) for image in (cv2.erode(logs, reach), logs, cv2.dilate(logs, reach))
    )
    return np.where(high - low < JUMP, smooth, np.where(2 * smooth > low + high, high, low))
