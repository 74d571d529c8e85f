"""A small simulated room, its clean recording, and the means to record it in other ways."""

import math
import subprocess
import sys
import tempfile
from copy import deepcopy
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import scene_graph_ros as sg
from scene_graph_ros.catalogue.models import models_of
from scene_graph_ros.evaluation.objects import objects_of, pair_up
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, pose
from scene_graph_ros.mapping.replay import replay
from scene_graph_ros.sensors.messages.common import CLOUD, IMAGE
from scene_graph_ros.sensors.recordings.recording import Recording
from scene_graph_ros.sim import bag
from scene_graph_ros.sim.bag import OPTICAL, header, make
from scene_graph_ros.sim.render import Renderer
from scene_graph_ros.sim.rooms import Item, SimulatedRoom
from scene_graph_ros.sim.walk import START, Noise

CAMERA = sg.Camera(width=320, height=240, fx=230.0, fy=230.0, cx=159.5, cy=119.5)
TIMES = np.arange(20) / 5
BLIND = {'detector.model': 'none'}
RAW_DEPTH = bag.DEPTH.removesuffix('/compressedDepth')
RAW_COLOR = bag.COLOR.removesuffix('/compressed')


def item(item_id, model, x, y, z=0.0, yaw=0.0, size=None, on=0):
    label = model.rpartition('_')[0].replace('_', ' ')
    size = size or models_of(label)[model]
    return Item(item_id, label, model, sg.Box((x, y, z + size[2] / 2), size, yaw), on)


SOFA = item(7, 'sofa_0', 0.55, 2.0, size=(0.85, 1.8, 0.8))
TABLE = item(8, 'table_0', 2.0, 1.3, size=(0.8, 1.2, 0.74))
VASE = item(9, 'vase_0', 2.0, 1.3, 0.74, size=(0.2, 0.2, 0.3), on=8)
BOX = item(10, 'box_0', 2.0, 2.9, yaw=0.4, size=(0.4, 0.5, 0.4))
ROOM = SimulatedRoom((5.0, 4.0), (SOFA, TABLE, VASE, BOX), 0)


def pose_at(time):
    """world_T_camera on an arc that faces the furniture."""
    angle = -0.5 + 0.26 * time
    position = 1.5 + 2.4 * math.cos(angle), 2.0 + 2.4 * math.sin(angle), 1.4
    turn = Rotation.from_euler('ZY', (angle + math.pi, 0.42))
    return pose(position, turn.as_quat()) @ BODY_T_OPTICAL


renderer = cache(Renderer)


def shot(time, room=ROOM, camera=CAMERA, eye=None):
    """One noisy frame, with its true masks."""
    eye = pose_at(time) if eye is None else eye
    view = renderer(room).view(camera, eye)
    color, depth = Noise().spoil(view, np.random.default_rng(round(time * 1000)))
    masks = sg.Masks(ids=view.ids, names={i.id: i.label for i in room.items})
    return sg.Frame(
        color=color, depth=depth, camera=camera, world_T_camera=eye, stamp=START + time, masks=masks
    )


@cache
def visit(room=ROOM):
    return [shot(time, room) for time in TIMES]


def frames(room=ROOM):
    """The visit as a camera gives it, without masks."""
    return [replace(frame, masks=None) for frame in visit(room)]


@cache
def _encoded():
    return list(bag.messages(frames()))


def clean():
    """Topic, time and message of the clean recording. The caller may change them."""
    return deepcopy(_encoded())


def without(timed, *topics):
    return [row for row in timed if row[0] not in topics]


def swapped(topic, rows, timed=None):
    """The recording with one topic replaced by `rows`, which may be on any topics."""
    return sorted([*without(timed or clean(), topic), *rows], key=lambda row: row[1])


def image(stamp, encoding, pixels, frame=OPTICAL, padding=0):
    """A raw Image. Its byte order is that of `pixels`."""
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=77)
    big = int(pixels.dtype.byteorder == '>')
    size = pixels.shape[:2]
    return make(IMAGE, header(stamp, frame), *size, encoding, big, rows.shape[1], rows.ravel())


def cloud(stamp, frame, rows, row_padding=0):
    """A PointCloud2 with the layout of an (H, W) structured array."""
    codes = {'i1': 1, 'u1': 2, 'i2': 3, 'u2': 4, 'i4': 5, 'u4': 6, 'f4': 7, 'f8': 8}
    fields = [
        make('sensor_msgs/msg/PointField', name, offset, codes[dtype.str[1:]], 1)
        for name, (dtype, offset) in rows.dtype.fields.items()
    ]
    data = np.pad(rows.view(np.uint8), ((0, 0), (0, row_padding)))
    big = rows.dtype['x'].byteorder == '>'
    layout = fields, big, rows.itemsize, data.shape[1], data.ravel(), True
    return make(CLOUD, header(stamp, frame), *rows.shape, *layout)


def millimetres(frame):
    return np.rint(frame.depth * 1000).astype(np.uint16)


def replayed(source, settings={}):  # noqa: B006
    """Map a recording, or messages by way of a real bag. There is no detector unless asked for."""
    config = sg.Config.load(None, {**BLIND, **settings})
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(source, list):
            bag.write_bag(Path(folder, 'bag'), source)
            source = Path(folder, 'bag')
        with Recording(source, config.input) as recording:
            return replay(recording, config)


def mapped(scans, mapper=None, **options):
    mapper = mapper or sg.Mapper(sg.Config.load(None, BLIND), **options)
    for scan in scans:
        mapper.add(scan)
    return mapper


@cache
def clean_graph():
    return replayed(clean()).graph


def assert_same(graph, colors=True):
    """The objects of the clean recording: in place, on their supports, and in their colours."""
    wanted = clean_graph()
    pairs = pair_up(objects_of(graph), objects_of(wanted))
    assert len(pairs) == len(objects_of(graph)) == len(objects_of(wanted)) == len(ROOM.items)
    for one, other in ((graph.node(a), wanted.node(b)) for a, b in pairs.items()):
        assert math.dist(one.box.center, other.box.center) < 0.08
        assert one.box.iou(other.box) > 0.6
        assert holder(graph, one).label == holder(wanted, other).label
        if colors:
            assert abs(np.median(one.colors, 0) - np.median(other.colors, 0)).max() < 16


def holder(graph, node):
    return graph.node(graph.supports()[node.id].object)


def node_at(graph, thing):
    """The one node that is this item of the room."""
    (found,) = (node for node in objects_of(graph) if node.box.iou(thing.box) > 0.25)
    return found


def notes(result):
    return '\n'.join(result.recording.health.notes.values())


def command(*arguments, **options):
    """Run scene-graph as a user does."""
    line = [sys.executable, '-m', 'scene_graph_ros', *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=1200, **options)
