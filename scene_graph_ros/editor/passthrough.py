"""LDIs on their way to a headset's browser, which draws them on its own GPU."""

import json
import math
import time
import zlib
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from scene_graph_ros.config import HmdConfig
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import DisparityImage, Pose, Raster
from scene_graph_ros.geometry.surface import STEEPEST_SLOPE
from scene_graph_ros.rendering.disparity import NOISE
from scene_graph_ros.rendering.ldi.image import Ldi

STEPS = 128  # to a unit of disparity: rounding moves a pixel by 0.2 for 10 cm of parallax
QUALITIES = 80, 65, 50, 30  # of JPEG; the first that fits is taken
VGA_BYTES = 115_000  # for 640x480 or less, which is 27.6 Mbit/s at 30 Hz


def stream_bytes(ldi: Ldi, frame_id: str, stale_after: float) -> bytes:
    """A uint32 length, that much JSON, all layers' disparity under zlib, and each layer's JPEG.

    Disparity is in cells of 2x2 pixels, since a headset's GPU cannot draw a quad for each pixel.
    The front JPEG is the image, and the others cover the canvas at half size.
    """
    cells = np.stack([_halved(layer) for layer in ldi.disparity])
    geometry, inner = _deflated(cells), np.s_[ldi.margin : -ldi.margin or None]
    images = [
        cv2.cvtColor(texels, cv2.COLOR_RGBA2BGR)
        for texels in (ldi.texels[0, inner, inner], *ldi.texels[1:, ::2, ::2])
    ]
    budget = VGA_BYTES * max(ldi.camera.width * ldi.camera.height / (640 * 480), 1)
    for quality in QUALITIES:
        options = [cv2.IMWRITE_JPEG_QUALITY, quality]
        parts = [geometry, *(cv2.imencode('.jpg', one, options)[1].tobytes() for one in images)]
        if sum(map(len, parts)) < budget:
            break
    world_T_camera = np.eye(4) if ldi.world_T_camera is None else ldi.world_T_camera
    header = {
        'frame': frame_id,
        'pose': world_T_camera.T.ravel().tolist(),  # by columns, as WebGL has it
        'size': [int(ldi.camera.width), int(ldi.camera.height)],
        'lens': list(map(float, ldi.camera.lens)),
        'margin': int(ldi.margin),
        'cells': cells.shape[::-1],
        'steps': STEPS,
        'edge': [float(NOISE), STEEPEST_SLOPE],
        'staleAfter': stale_after,
        'lengths': list(map(len, parts)),
    }
    text = json.dumps(header).encode()
    return b''.join([len(text).to_bytes(4, 'little'), text, *parts])


def _deflated(cells: Raster) -> bytes:
    """Each int16 less the one on its left, zigzag coded, with all low bytes before the high."""
    steps = np.maximum((cells * STEPS + 0.5).clip(max=32767).astype('<i2'), cells > 0)
    steps[..., 1:] -= steps[..., :-1].copy()
    planes = ((steps << 1) ^ (steps >> 15)).view(np.uint8).reshape(-1, 2).T
    deflater = zlib.compressobj(strategy=zlib.Z_RLE)  # depth noise has no longer matches
    return deflater.compress(planes.tobytes()) + deflater.flush()


def _halved(disparity: DisparityImage) -> DisparityImage:
    """Half the size, keeping the nearest of each 2x2 block so that outlines do not shrink."""
    return cv2.dilate(disparity, np.ones((2, 2), np.uint8), anchor=(0, 0))[::2, ::2]


class Passthrough:
    """The newest LDI, and what the wearer sends back. `nodes/editor.py` connects it to ROS."""

    def __init__(self, config: HmdConfig) -> None:
        self._config, self._newest = config, (b'', -math.inf)
        self.listeners: set[Callable[[], None]] = set()  # any thread may call them
        self.hidden: Sequence[int] = ()

    @property
    def newest(self) -> bytes:
        """The newest LDI's bytes; empty if it is stale, since a page treats what arrives as new."""
        data, made = self._newest
        return data if time.monotonic() - made < self._config.stale_after else b''

    def show(self, ldi: Ldi, frame_id: str) -> None:
        self._newest = stream_bytes(ldi, frame_id, self._config.stale_after), time.monotonic()
        for listener in list(self.listeners):
            listener()

    def track(self, world_T_head: Pose) -> None:
        """Take the head's pose, in body axes and in the LDIs' frame."""

    def hide(self, ids: Sequence[int]) -> None:
        """Replace what is hidden."""
        raise InputError('hiding needs the live nodes; run scene-graph editor with no file')
