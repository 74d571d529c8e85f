"""Convert ProcTHOR's metadata of the artist-made AI2-THOR rooms into the catalogue's layouts.

pip download --no-deps procthor && unzip procthor-*.whl
python tools/pack_layouts.py procthor/databases/ai2thor-object-metadata.json
"""

import json
import math
import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from scene_graph_ros import Box, Node, SceneGraph, relate
from scene_graph_ros.catalogue.layouts import FILE, shell
from scene_graph_ros.graph.vocabulary import kind_of

ROOM_TYPES = {
    'living_rooms': 'living room', 'kitchens': 'kitchen', 'bedrooms': 'bedroom',
    'bathrooms': 'bathroom', 'robothor': 'apartment',
}  # fmt: skip
PARTS = {
    'floor', 'drawer', 'shelf', 'stove knob', 'sink basin', 'bathtub basin', 'faucet',
    'hand towel holder', 'towel holder', 'toilet paper hanger', 'shower head', 'shower door',
    'shower glass',
}  # fmt: skip
MEANS = {
    **dict.fromkeys(('statue', 'candle', 'room decor', 'table top decor'), 'decoration'),
    **dict.fromkeys(('spray bottle', 'soap bottle'), 'bottle'),
    **dict.fromkeys(('salt shaker', 'pepper shaker'), 'jar'),
    **dict.fromkeys(('spatula', 'ladle', 'pen', 'pencil'), 'utensil'),
    **dict.fromkeys(('potato', 'tomato', 'egg', 'lettuce'), 'food'),
    'basket ball': 'ball', 'butter knife': 'knife', 'tissue box': 'box', 'boots': 'shoe',
    'paper towel roll': 'toilet paper', 'garbage bag': 'bag', 'desktop': 'pc', 'safe': 'box',
    'watering can': 'bucket', 'stove burner': 'stove', 'plunger': 'object', 'dog bed': 'pillow',
    'scrub brush': 'object', 'vacuum cleaner': 'appliance', 'dumbbell': 'sports gear',
}  # fmt: skip
COUNTER_DEPTH = 0.65
# The metadata's heading for these is often that of the whole room.
BACKED_BY_WALL = (
    'fixture', 'picture', 'mirror', 'curtain', 'storage', 'counter', 'stand', 'desk', 'bed',
    'side table',
)  # fmt: skip


def label_of(entry, room_type):
    """Our class; empty for a part of another object."""
    name = re.sub(r'(?<=[a-z])(?=[A-Z])|(?<=TV)(?=S)', ' ', entry['objectType']).lower()
    if name == 'cabinet':  # the low ones are doors in a counter
        high = entry['axisAlignedBoundingBox']['center']['y'] > 1.3
        return 'kitchen cabinet' * (high and room_type == 'kitchen')
    kind = kind_of(MEANS.get(name, name))
    return '' if name in PARTS else kind.name if kind.hierarchy[-2:] != (name, 'object') else 'item'


def box_of(entry):
    """Their y is up and their axes are left-handed, so our y is their z."""
    turned = entry['objectOrientedBoundingBox']
    corners = np.array((turned or entry['axisAlignedBoundingBox'])['cornerPoints'])[:, [0, 2, 1]]
    yaw = math.pi / 2 - math.radians(entry['rotation']['y'])
    return Box.around(corners, yaw if turned else round(yaw / (math.pi / 2)) * math.pi / 2)


def nodes_of(entries, room_type):
    nodes = [Node(0, label, box_of(e)) for e in entries if (label := label_of(e, room_type))]
    if burners := [node for node in nodes if node.label == 'stove']:
        hob = Box.around(np.vstack([node.box.corners() for node in burners]), burners[0].box.yaw)
        nodes = [node for node in nodes if node.label != 'stove']
        nodes += [Node(0, 'stove', hob.spanning(0, hob.top))] * (max(hob.size) < 1.2)
    return nodes


def fitted(node, size):
    """Facing away from its wall. A counter is only a top, and may be the hull of an L."""
    box = node.box
    if not any(map(node.is_a, BACKED_BY_WALL)) or node.is_a('toilet'):
        return node
    corners = box.corners()[:, :2]
    gaps = np.append(corners.min(axis=0), size - corners.max(axis=0))
    depth, width = np.ptp(corners, axis=0)
    axis = int(depth > width) ^ node.is_a('bed')
    square = abs(depth - width) < 0.2 * width and not node.is_a('bed')
    side = gaps.argmin() if square else axis + 2 * (gaps[axis + 2] < gaps[axis])
    inward = np.array([math.cos(side * math.pi / 2), math.sin(side * math.pi / 2), 0])
    box = box.facing(inward)
    if node.is_a('counter'):
        excess = (box.size[0] - COUNTER_DEPTH) * (box.size[0] > 1.1 and gaps[side] < 0.3)
        box = replace(box.moved(-inward * excess / 2), size=(box.size[0] - excess, *box.size[1:]))
        box = box.spanning(0, box.top)
    return replace(node, box=box)


def convert(entries, room_type):
    """The walls are not listed, so the room is the hull of what is in it."""
    nodes = nodes_of(entries, room_type)
    corners = np.vstack([n.box.center if n.label == 'window' else n.box.corners() for n in nodes])
    low, height = np.append(corners[:, :2].min(axis=0), 0), max(corners[:, 2].max() + 0.05, 2.6)
    size = corners[:, :2].max(axis=0) - low[:2]
    walls = shell(tuple(size), height)
    nodes = [
        fitted(replace(node, id=len(walls) + 1 + i, box=node.box.moved(-low)), size)
        for i, node in enumerate(sorted(nodes, key=lambda node: -node.box.volume))
    ]
    while True:
        held = relate(SceneGraph(walls + nodes)).supports()
        if all(node.id in held for node in nodes):
            return (*size, height), nodes
        nodes = [node for node in nodes if node.id in held]


def main(path):
    data = json.loads(Path(path).read_bytes())
    rooms = [(kind, *convert(e, kind)) for key, kind in ROOM_TYPES.items() for e in data[key]]
    nodes = [node for room in rooms for node in room[2]]
    np.savez_compressed(
        FILE,
        types=[room[0] for room in rooms],
        sizes=np.round([room[1] for room in rooms], 3),
        counts=[len(room[2]) for room in rooms],
        labels=[node.label for node in nodes],
        boxes=np.rint([node.box.row * 1000 for node in nodes]).astype(np.int16),
    )
    print(f'{len(rooms)} rooms with {len(nodes)} objects')


if __name__ == '__main__':
    main(sys.argv[1])
