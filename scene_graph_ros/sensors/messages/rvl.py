"""RVL, the run-length depth codec of compressed_depth_image_transport (Wilson, 2017)."""

import numpy as np

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Bytes, Raster, kernel
from scene_graph_ros.limits import MAX_PIXELS, check_limit


def decode_rvl(data: Bytes) -> Raster:
    """(H, W) uint16 from the width, the height and the code words, all 32-bit little-endian."""
    words = data[: len(data) // 4 * 4].copy().view('<u4')
    width, height = words[:2].tolist() if len(words) > 2 else (0, 0)
    check_limit(width * height, MAX_PIXELS, 'pixels')
    pixels = np.zeros(width * height, np.uint16)
    if len(pixels) == 0 or not _expand(words[2:], pixels):
        raise InputError('the RVL depth image is damaged')
    return pixels.reshape(height, width)


@kernel
def _number(words: Bytes, at: int) -> tuple[int, int]:
    """The number that starts at nibble `at`, or -1 if it is damaged, and the next nibble.

    Each nibble holds 3 bits of the number, lowest first.
    """
    value = 0
    for shift in range(0, 33, 3):
        if at >= 8 * len(words):
            break
        nibble = int(words[at >> 3]) >> 28 - 4 * (at & 7) & 15
        value, at = value | (nibble & 7) << shift, at + 1
        if nibble < 8:
            return value, at
    return -1, at


@kernel
def _expand(words: Bytes, pixels: Raster) -> bool:
    at = done = previous = 0
    while done < len(pixels):
        zeros, at = _number(words, at)
        run, at = _number(words, at)
        if min(zeros, run) < 0 or done + zeros + run > len(pixels):
            return False
        for i in range(done + zeros, done + zeros + run):
            zigzag, at = _number(words, at)
            if zigzag < 0:
                return False
            previous += (zigzag >> 1) ^ -(zigzag & 1)
            pixels[i] = previous & 0xFFFF
        done += zeros + run
    return True
