"""Layers made small for a wireless link: JPEG colour, and disparity in steps under zstd."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import NamedTuple

import cv2
import numpy as np

from scene_graph_ros.errors import InputError, first_line
from scene_graph_ros.geometry.arrays import Ids
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.limits import MAX_LDI_PIXELS, check_limit
from scene_graph_ros.rendering.ldi.building import stacked
from scene_graph_ros.rendering.ldi.image import Ldi
from scene_graph_ros.rendering.ldi.sheets import Sheet
from scene_graph_ros.rendering.ldi.warping import MAX_LAYERS
from scene_graph_ros.sensors.messages.images import decode_color
from scene_graph_ros.sensors.recordings.salvage import zstd

STEPS = 512  # to a unit of disparity: rounding moves a pixel by 0.05 for 10 cm of parallax
QUALITY = 90


class Packed(NamedTuple):
    """One layer. `msg/LdiLayer.msg` describes the bytes."""

    color: bytes
    geometry: bytes


def pack(ldi: Ldi) -> list[Packed]:
    """The front layer without its margin, and the hidden ones at half size."""
    inner, half = np.s_[ldi.margin : -ldi.margin, ldi.margin : -ldi.margin], np.s_[::2, ::2]
    layers = []
    for number in range(len(ldi.disparity)):
        part = half if number else inner
        texels = np.ascontiguousarray(ldi.texels[number].view(np.uint32)[part]).view(np.uint8)
        disparity = ldi.disparity[number][part]
        steps = np.maximum((disparity * STEPS + 0.5).clip(max=65535).astype('<u2'), disparity > 0)
        steps[:, 1:] -= steps[:, :-1].copy()
        planes = [steps, np.packbits(texels[..., 3] > 127)]
        planes += [] if ldi.ids is None else [ldi.ids[number][half].astype('<i4')]
        bgr = cv2.cvtColor(texels, cv2.COLOR_RGBA2BGR)
        jpeg = cv2.imencode('.jpg', bgr, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()
        layers.append(Packed(jpeg, zstd.compress(b''.join(p.tobytes() for p in planes), 1)))
    return layers


def unpack(layers: Sequence[Packed], camera: Camera, margin: int) -> Ldi:
    canvas = camera.padded(margin)
    check_limit(canvas.width * canvas.height * len(layers), MAX_LDI_PIXELS, 'pixels of layers')
    if not 0 < len(layers) <= MAX_LAYERS or margin < 1:
        raise InputError(f'an LDI has a margin and 1 to {MAX_LAYERS} layers, not {len(layers)}')
    half = (canvas.height + 1) // 2, (canvas.width + 1) // 2
    try:
        front = _sheet(layers[0], (camera.height, camera.width), half)
        sheets = [_sheet(layer, half, half) for layer in layers[1:]]
        return stacked(camera, margin, front, sheets)
    except (ValueError, zstd.ZstdError) as error:
        raise InputError(f'a layer of the LDI is damaged ({first_line(error)})') from error


def _sheet(layer: Packed, shape: tuple[int, int], half: tuple[int, int]) -> Sheet:
    color = decode_color(SimpleNamespace(format='jpeg', data=layer.color))
    count = shape[0] * shape[1]
    end = 2 * count + (count + 7) // 8
    data = zstd.ZstdDecompressor().decompress(layer.geometry, end + 4 * half[0] * half[1])
    steps = np.frombuffer(data, '<u2', count).reshape(shape).cumsum(axis=1, dtype=np.uint16)
    invented = np.unpackbits(np.frombuffer(data, np.uint8, end - 2 * count, 2 * count), count=count)
    texels = cv2.cvtColor(color, cv2.COLOR_RGB2RGBA)
    if texels.shape[:2] != shape:
        raise ValueError(f'its colour is {texels.shape[:2]}, not {shape}')
    texels[..., 3] = 255 * invented.reshape(shape)
    ids: Ids | None = np.frombuffer(data[end:], '<i4').reshape(half) if data[end:] else None
    return Sheet(steps * np.float32(1 / STEPS), texels, ids)
