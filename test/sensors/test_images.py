import gzip
import struct

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from recordings import assert_clean, assert_frames, decoded
from rosbags.highlevel import AnyReader
from scenes import (
    RAW_COLOR,
    RAW_DEPTH,
    assert_same,
    clean,
    frames,
    image,
    millimetres,
    replayed,
    swapped,
    without,
)

from scene_graph_ros import InputError
from scene_graph_ros.sensors.messages.common import COMPRESSED
from scene_graph_ros.sensors.messages.images import decode_color, decode_depth
from scene_graph_ros.sim.bag import COLOR, DEPTH, OPTICAL, header, make

QUANTIZATION = 100 * 101, 1 - 100 * 101 / 10  # compressed_depth_image_transport's defaults
FEW = 3  # frames, where each is decoded alike


def packed(stamp, spelling, data):
    return make(COMPRESSED, header(stamp, OPTICAL), spelling, np.frombuffer(data, np.uint8))


def png(pixels):
    return cv2.imencode('.png', pixels)[1].tobytes()


def rvl(pixels):
    """Wilson's encoder: runs of zeros and of deltas, in nibbles of three bits and a flag."""
    values, numbers, previous = pixels.ravel().astype(int), [], 0
    runs = np.split(values, np.flatnonzero(np.diff(values > 0)) + 1)
    runs = [values[:0]] * int(values[0] > 0) + runs + [values[:0]] * int(values[-1] == 0)
    for zeros, run in zip(runs[::2], runs[1::2], strict=True):
        deltas = np.diff(run, prepend=previous)
        numbers += [len(zeros), len(run), *(deltas << 1 ^ deltas >> 63).tolist()]
        previous = run[-1] if len(run) else previous
    nibbles = []
    for number in numbers:
        while number > 7:
            nibbles.append(number & 7 | 8)
            number >>= 3
        nibbles.append(number)
    words = np.pad(nibbles, (0, -len(nibbles) % 8)).reshape(-1, 8) @ 16 ** np.arange(7, -1, -1)
    return struct.pack('<II', *pixels.shape[::-1]) + words.astype('<u4').tobytes()


def compressed_depth(frame, spelling):
    values, (a, b) = millimetres(frame), QUANTIZATION
    if spelling.startswith('32FC1'):
        values = np.where(values, a / frame.depth.clip(0.2) + b, 0).round().astype(np.uint16)
    body = rvl(values) if spelling.endswith('rvl') else png(values)
    return packed(frame.stamp, spelling, struct.pack('<iff', 0, a, b) + body)


def holed(frame):
    fill = np.resize(np.float32([np.nan, np.inf, -np.inf]), frame.depth.shape)
    return np.where(frame.depth > 0, frame.depth, fill)


RAW_DEPTHS = {
    '16UC1': lambda f: image(f.stamp, '16UC1', millimetres(f)),
    'mono16': lambda f: image(f.stamp, 'mono16', millimetres(f)),
    '65535': lambda f: image(f.stamp, '16UC1', millimetres(f) - (f.depth == 0)),
    'NaN and Inf': lambda f: image(f.stamp, '32FC1', holed(f)),
    'padded': lambda f: image(f.stamp, '16UC1', millimetres(f), padding=7),
    'big-endian': lambda f: image(f.stamp, '16UC1', millimetres(f).astype('>u2')),
    'big-endian float': lambda f: image(f.stamp, '32FC1', f.depth.astype('>f4'), padding=4),
}


@pytest.mark.parametrize('kind', RAW_DEPTHS)
def test_raw_depth_gives_the_same_frames(kind):
    rows = [(RAW_DEPTH, f.stamp, RAW_DEPTHS[kind](f)) for f in frames()[:FEW]]
    np.testing.assert_allclose(decode_depth(rows[0][2]), frames()[0].depth, atol=1e-6)
    assert_clean(decoded(swapped(DEPTH, rows))[0], FEW)


@pytest.mark.parametrize('codec', ['', ' png', ' rvl'])
@pytest.mark.parametrize('encoding', ['16UC1', '32FC1'])
def test_compressed_depth_gives_the_same_frames(encoding, codec):
    spelling = f'{encoding}; compressedDepth{codec}'
    rows = [(DEPTH, f.stamp, compressed_depth(f, spelling)) for f in frames()[:FEW]]
    np.testing.assert_allclose(decode_depth(rows[0][2]), frames()[0].depth, atol=2e-3)
    assert_clean(decoded(swapped(DEPTH, rows))[0], FEW, depth_error=2e-3)


@given(arrays(np.uint16, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 65534)))
def test_rvl_round_trips(pixels):
    message = packed(0, '16UC1; compressedDepth rvl', bytes(12) + rvl(pixels))
    assert np.array_equal(decode_depth(message, 1), pixels)


@given(st.binary(max_size=60), st.sampled_from(['16UC1; compressedDepth rvl', 'png', 'jpeg']))
def test_noise_is_decoded_or_refused(noise, spelling):
    message = packed(0, spelling, bytes(12) + struct.pack('<II', 3, 2) + noise)
    try:
        depth = decode_depth(message)
    except InputError:
        return
    assert depth.shape == (2, 3)


@pytest.mark.parametrize(
    ('encoding', 'dtype', 'scale'), [('16UC1', 'u2', 1), ('32FC1', 'f4', 1000)]
)
def test_implausible_depth_stops_and_names_the_scale(encoding, dtype, scale):
    rows = [
        (RAW_DEPTH, f.stamp, image(f.stamp, encoding, (f.depth * scale).astype(dtype)))
        for f in frames()
    ]
    with pytest.raises(InputError, match=f'input.depth_scale to {scale}$'):
        replayed(swapped(DEPTH, rows))


def test_a_given_scale_is_used():
    rows = [(RAW_DEPTH, f.stamp, image(f.stamp, '32FC1', f.depth * 1000)) for f in frames()]
    assert_clean(decoded(swapped(DEPTH, rows), depth_scale=1000)[0])


@pytest.mark.parametrize('suffix', ['.jpg', '.png'])
def test_depth_in_eight_bits_is_refused_with_the_topic_to_record(suffix):
    data = cv2.imencode(suffix, (frames()[0].depth * 50).astype(np.uint8))[1]
    spelling = f'16UC1; {suffix[1:]} compressed mono8'
    rows = [(f'{RAW_DEPTH}/compressed', f.stamp, packed(f.stamp, spelling, data)) for f in frames()]
    with pytest.raises(InputError, match=DEPTH):
        replayed(swapped(DEPTH, rows))


def mosaic(rgb, pattern):
    channels = np.tile(np.reshape(['rgb'.index(c) for c in pattern], (2, 2)), (120, 160))
    return np.take_along_axis(rgb, channels[..., None], 2)[..., 0]


def raw(encoding, code):
    return lambda t, rgb: image(t, encoding, cv2.cvtColor(rgb, code))


def coded(spelling, suffix, step=-1):
    return lambda t, rgb: packed(t, spelling, cv2.imencode(suffix, rgb[..., ::step])[1])


COLORS = {
    'rgb8': lambda t, rgb: image(t, 'rgb8', rgb, padding=5),
    'rgb16': lambda t, rgb: image(t, 'rgb16', (rgb * np.uint16(257)).astype('>u2')),
    'bgr8': raw('bgr8', cv2.COLOR_RGB2BGR),
    '8UC3': raw('8UC3', cv2.COLOR_RGB2BGR),
    'rgba8': raw('rgba8', cv2.COLOR_RGB2RGBA),
    'bgra8': raw('bgra8', cv2.COLOR_RGB2BGRA),
    **{name: raw(name, cv2.COLOR_RGB2YUV_UYVY) for name in ('yuv422', 'uyvy')},
    **{name: raw(name, cv2.COLOR_RGB2YUV_YUY2) for name in ('yuv422_yuy2', 'yuyv')},
    **{
        p: lambda t, rgb, p=p: image(t, f'bayer_{p}8', mosaic(rgb, p))
        for p in ('rggb', 'bggr', 'gbrg', 'grbg')
    },
    **{s: coded(s, '.jpg') for s in ('jpeg', 'jpg', 'JPEG', 'bgr8; jpeg compressed bgr8')},
    **{s: coded(s, '.png') for s in ('png', 'rgb8; png compressed bgr8')},
    'compressed as rgb': coded('rgb8; jpeg compressed rgb8', '.jpg', 1),
}


@pytest.mark.parametrize('kind', COLORS)
def test_colour_keeps_red_and_blue_apart(kind):
    bars = np.repeat(np.uint8([[[200, 40, 20], [20, 40, 200]]]), 160, axis=1).repeat(240, axis=0)
    found = decode_color(COLORS[kind](0, bars))
    assert abs(found[120, [80, 240]] - bars[120, [80, 240]].astype(int)).max() < 6


@pytest.mark.parametrize('kind', ['bgra8', 'yuv422', 'grbg', 'png'])
def test_colour_gives_the_same_frames(kind):
    topic = COLOR if kind == 'png' else RAW_COLOR
    rows = [(topic, f.stamp, COLORS[kind](f.stamp, f.color)) for f in frames()]
    assert_frames(decoded(swapped(COLOR, rows))[0])


def test_grey_images_give_the_same_objects():
    rows = [(RAW_COLOR, f.stamp, image(f.stamp, 'mono8', f.color[..., 1])) for f in frames()]
    graph = replayed(swapped(COLOR, rows)).graph
    assert_same(graph, colors=False)
    assert {node.attributes['color'] for node in graph.nodes} <= {'white', 'grey', 'black'}


def test_no_colour_gives_a_graph_from_geometry():
    graph = replayed(without(clean(), COLOR)).graph
    assert_same(graph, colors=False)
    assert all('color' not in node.attributes for node in graph.nodes)


def test_empty_and_damaged_images_are_skipped_and_counted():
    rows = [(DEPTH, f.stamp, compressed_depth(f, '16UC1; compressedDepth')) for f in frames()]
    rows[0][2].data = rows[0][2].data[:200]
    rows[5][2].data = np.frombuffer(bytes(12) + png(np.zeros((240, 320), 'u2')), 'u1')
    result = replayed(swapped(DEPTH, rows))
    assert result.recording.health.dropped == {'damaged message': 1, 'no readings': 1}
    assert_same(result.graph)


def test_huge_images_are_refused_before_they_are_decoded():
    bomb = packed(0, 'png', png(np.zeros((9000, 9000), np.uint8)))
    claimed = packed(0, '16UC1; compressedDepth rvl', bytes(12) + b'\xff' * 12)
    for decode, message in ((decode_color, bomb), (decode_depth, claimed)):
        with pytest.raises(InputError, match='over the limit'):
            decode(message)


def test_a_real_robots_compressed_images_match_its_raw_ones(data):
    found = {}
    for path in sorted(data.glob('bags/spot-*.bag')):
        with AnyReader([path]) as reader:
            for connection, _, raw in reader.messages():
                found.setdefault(connection.topic, reader.deserialize(raw, connection.msgtype))
    depths = [topic for topic in found if topic.endswith('/compressedDepth')]
    colors = [topic for topic in found if topic.endswith('/compressed') and 'depth' not in topic]
    assert depths
    assert colors
    for topic in depths:
        expected = decode_depth(found[topic.rpartition('/')[0]])
        assert expected.any()
        assert np.array_equal(decode_depth(found[topic]), expected)
    for topic in colors:
        expected = decode_color(found[topic.rpartition('/')[0]]).astype(int)
        assert abs(decode_color(found[topic]) - expected).mean() < 6  # JPEG's own loss


def test_a_bag_of_the_zstd_transport_alone_gives_the_same_frames():
    rows = without(clean(), COLOR, DEPTH)
    for frame in frames():
        for topic, encoding, pixels in (
            (RAW_COLOR, b'rgb8', frame.color),
            (RAW_DEPTH, b'16UC1', millimetres(frame)),
        ):
            head = struct.pack('<IIBII', 240, 320, 0, pixels[0].nbytes, len(encoding)) + encoding
            data = np.frombuffer(head + gzip.compress(pixels.tobytes(), 1), np.uint8)
            message = make(COMPRESSED, header(frame.stamp, OPTICAL), 'zstd', data)
            rows.append((f'{topic}/zstd', frame.stamp, message))
    assert_frames(decoded(rows)[0])
