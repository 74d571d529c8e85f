"""Image and CompressedImage messages to colour, depth and label arrays."""

import io
import struct
import warnings
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
from PIL import Image
from rosbags.image import ImageError
from rosbags.image.image import convert_color, to_cvtype

from scene_graph_ros.errors import InputError, SetupError, first_line
from scene_graph_ros.geometry.arrays import Bytes, ColorImage, DepthImage, Ids, Raster
from scene_graph_ros.limits import MAX_DECOMPRESSED_BYTES, MAX_PIXELS, check_limit
from scene_graph_ros.sensors.messages.common import Message, bytes_of
from scene_graph_ros.sensors.messages.rvl import decode_rvl

DEPTH_ENCODINGS = ('16uc1', 'mono16', '32fc1', '64fc1')
NO_READING = 65535
_DEPTH_HEADER = 12  # compressedDepth: a format code and two float32 quantization parameters
_ZSTD_HEADER = struct.Struct('<IIBII')  # height, width, byte order, step, the encoding's length
_BY_CHANNELS = {1: 'mono', 3: 'bgr', 4: 'bgra'}
_RECORD_INSTEAD = "use the camera's 16-bit depth topic, raw or with /compressedDepth"


def encoding_of(message: Message) -> str:
    if _is_zstd(message):
        head = bytes_of(message)[:64].tobytes()
        size = int.from_bytes(head[_ZSTD_HEADER.size - 4 : _ZSTD_HEADER.size], 'little')
        return head[_ZSTD_HEADER.size :][:size].decode('ascii', 'replace')
    return str(message.format if hasattr(message, 'format') else message.encoding)


def _is_zstd(message: Message) -> bool:
    return getattr(message, 'format', '') == 'zstd'


def _unpacked(message: Message) -> Message:
    """The raw image in a message of the zstd transport, which in spite of its name uses zlib."""
    if not _is_zstd(message):
        return message
    data, encoding = bytes_of(message), encoding_of(message)
    try:
        height, width, big, step, size = _ZSTD_HEADER.unpack_from(data.data)
        check_limit(height * step, MAX_DECOMPRESSED_BYTES, 'decompressed bytes')
        body = data[_ZSTD_HEADER.size + size :].data
        pixels = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, height * step + 1)
    except (struct.error, zlib.error) as error:
        raise InputError(f'the zstd image is damaged ({first_line(error)})') from error
    return SimpleNamespace(
        height=height, width=width, encoding=encoding, is_bigendian=big, step=step, data=pixels
    )


def decode_color(message: Message) -> ColorImage:
    """(H, W, 3) uint8 RGB."""
    message = _unpacked(message)
    encoding = encoding_of(message).lower()
    image = decompress(bytes_of(message)) if hasattr(message, 'format') else _raw(message)
    if hasattr(message, 'format') or encoding[:1].isdigit():  # 8UC3 is in OpenCV's order
        order = _BY_CHANNELS.get(image.shape[2] if image.ndim == 3 else 1, encoding)
        if 'compressed rgb' in encoding:
            order = order.replace('bgr', 'rgb')
        mosaic = encoding.startswith('bayer') and image.ndim == 2
        encoding = (encoding[: len('bayer_rggb')] if mosaic else order) + str(8 * image.itemsize)
    try:
        return np.ascontiguousarray(convert_color(image, encoding, 'rgb8'))
    except (ImageError, cv2.error) as error:
        raise SetupError(f'cannot read {encoding_of(message)!r} as colour; publish rgb8') from error


def decode_depth(message: Message, units_per_metre: float = 0) -> DepthImage:
    """(H, W) float32 metres, 0 where unknown. Integers are millimetres unless told (REP 118)."""
    message = _unpacked(message)
    encoding = encoding_of(message).lower()
    if not hasattr(message, 'format'):
        values = _raw(message)
    elif 'compresseddepth' in encoding:
        values = _compressed_depth(bytes_of(message), encoding)
    else:
        values = decompress(bytes_of(message))
    if values.itemsize == 1 or values.ndim != 2:
        raise SetupError(
            f'depth sent as {encoding_of(message)!r} has lost its range; {_RECORD_INSTEAD}'
        )
    whole = values.dtype.kind != 'f'
    known = (values > 0) & (values != NO_READING if whole else values < 1e9)
    depth = (values * known if whole else np.where(known, values, 0)).astype(np.float32)
    depth /= units_per_metre or (1000 if whole else 1)
    return depth


def decode_labels(message: Message) -> Ids:
    """(H, W) integer ids."""
    message = _unpacked(message)
    compressed = hasattr(message, 'format')
    if compressed and bytes_of(message)[:2].tobytes() == b'\xff\xd8':
        raise SetupError('JPEG blends the ids of a label image; send it raw or as PNG')
    ids = decompress(bytes_of(message)) if compressed else _raw(message)
    if ids.ndim != 2 or ids.dtype.kind == 'f':
        raise SetupError(f'a label image needs one integer channel, not {encoding_of(message)!r}')
    return ids


def check_scale(depth: DepthImage, units_per_metre: float) -> None:
    """Refuse depth that no room could have, and name the scale that would explain it."""
    typical = float(np.median(depth[depth > 0]))
    if 0.1 <= typical <= 25:
        return
    scales = np.array([1, 100, 1000, 10_000, 1_000_000])
    likely = scales[abs(np.log(typical * units_per_metre / scales / 2.5)).argmin()]
    raise SetupError(
        f'the median depth would be {typical:.3g} m; the image probably has {likely} units to a '
        f'metre, so set input.depth_scale to {likely}'
    )


def _raw(message: Message) -> Raster:
    name = message.encoding.upper() if message.encoding[:1].isdigit() else message.encoding.lower()
    try:
        _, _, scalar, channels = to_cvtype(name)
    except ImageError as error:
        raise SetupError(f'unknown image encoding {message.encoding!r}') from error
    check_limit(message.height * message.width, MAX_PIXELS, 'pixels')
    dtype = np.dtype(scalar).newbyteorder('>' if message.is_bigendian else '<')
    data = bytes_of(message)
    rows = message.height
    if name in ('nv12', 'nv21') and len(data) >= message.step * rows * 3 // 2:
        rows = rows * 3 // 2  # the chroma plane follows the luma rows
    pixel = dtype.itemsize * channels
    step = message.step or message.width * pixel
    if (
        min(rows, message.width, channels) < 1
        or step < message.width * pixel
        or len(data) < step * rows
    ):
        raise InputError(
            f'{len(data)} bytes do not make a {message.width}x{message.height} {name} image '
            f'with rows of {step}'
        )
    image = np.ndarray(
        (rows, message.width, channels), dtype, data, 0, (step, pixel, dtype.itemsize)
    )
    return np.ascontiguousarray(image[..., 0] if channels == 1 else image, scalar)


def decompress(data: Bytes) -> Raster:
    """The pixels of a picture file, in OpenCV's order."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter('ignore', Image.DecompressionBombWarning)
            width, height = Image.open(
                io.BytesIO(data.data), formats=('JPEG', 'PNG', 'TIFF', 'WEBP')
            ).size
    except Image.DecompressionBombError as error:
        raise InputError(f'the image is over the limit of {MAX_PIXELS:,} pixels') from error
    except (OSError, ValueError) as error:
        raise InputError('the compressed image is not JPEG, PNG, TIFF or WebP') from error
    check_limit(width * height, MAX_PIXELS, 'pixels')
    try:
        image = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    except cv2.error as error:
        raise InputError(f'the compressed image is damaged ({first_line(error)})') from error
    if image is None:
        raise InputError('the compressed image is damaged')
    return image


def _compressed_depth(data: Bytes, encoding: str) -> Raster:
    body = data[_DEPTH_HEADER:]
    values = decode_rvl(body) if 'rvl' in encoding else decompress(body)
    if not encoding.startswith('32f'):
        return values
    a, b = np.frombuffer(data[4:_DEPTH_HEADER].tobytes(), '<f4')
    with np.errstate(all='ignore'):
        return np.where(values > 0, a / (values.astype(np.float32) - b), np.float32(0))
