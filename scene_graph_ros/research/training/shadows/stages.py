"""Random rooms, and views of them that each frame one thing, in random light."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from scene_graph_ros.catalogue.layouts import shell
from scene_graph_ros.catalogue.models import Mesh, load_mesh
from scene_graph_ros.geometry.arrays import Array, ColorImage, Directions, Ids, Points
from scene_graph_ros.geometry.box import BOX_FACES, Box
from scene_graph_ros.research.training.crowds import Crowd
from scene_graph_ros.research.training.props import Prop, Props, paint
from scene_graph_ros.research.training.shadows.rays import ABSENT, GOES, STAYS
from scene_graph_ros.research.training.shadows.tracer import NEAR_LAMP, Views
from scene_graph_ros.research.training.shadows.triangles import Triangles
from scene_graph_ros.research.training.shots import finish
from scene_graph_ros.sim.rooms import HEIGHT, Item

LAMPS = 4
_Rng = np.random.Generator


class Stage(NamedTuple):
    """`fixed` meshes come first, and are the floor, the walls, the ceiling and their trim."""

    room: Triangles
    views: Views
    fixed: int


def stage(seed: int, count: int, props: Props) -> Stage:
    """A room, and so many views of it. Some have the thing hidden, since no ray is cast here."""
    rng = np.random.default_rng([seed, 14])
    size = rng.uniform(3.0, 5.6, 2) if rng.random() < 0.85 else rng.uniform((1.6, 6), (2.6, 9))
    walls = list(pairwise(np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * size))
    crowd = _furnished(size, walls, props, rng)
    fixed = [*_shell(size, props, rng), *_trim(walls, props, rng)]
    meshes = fixed + [crowd.meshes[item.model].filling(item.box) for item in crowd.items]
    views = [_view(size, crowd.items, len(fixed), rng) for _ in range(count)]
    stacked = Views(*(np.array(one, np.float32) for one in zip(*views, strict=True)))
    stacked = stacked._replace(parts=stacked.parts.astype(np.int32))
    return Stage(Triangles.of(meshes), stacked, len(fixed))


def _furnished(size: Array, walls: list[tuple[Points, Points]], props: Props, rng: _Rng) -> Crowd:
    crowd = Crowd(props, rng)
    for start, end in walls:
        for share in rng.uniform(0.1, 0.9, rng.integers(3)):
            prop = _bulky(crowd, props, rng)
            spot, yaw = _beside(start, end, share, prop.size[0] / 2 + 0.02 + rng.exponential(0.06))
            crowd.put(prop, spot, 0, yaw + rng.normal(0, 0.1))
        crowd.line_wall(start, end)
    if size.min() > 3:
        crowd.set_table(size * rng.uniform(0.42, 0.58, 2))
    for spot in rng.uniform(0.3, size - 0.3, (6, 2)):
        crowd.put(_bulky(crowd, props, rng), spot, 0, rng.uniform(0, math.tau))
    for item in [one for one in crowd.items if one.box.bottom < 0.1 and 0.4 < one.box.top < 1.2]:
        if min(item.box.size[:2]) > 0.35 and rng.random() < 0.7:
            spot = item.box.placed(rng.uniform(-0.25, 0.25, 3) * item.box.size)
            if (level := _top(crowd.meshes[item.model].filling(item.box), spot)) > 0.2:
                crowd.put(_bulky(crowd, props, rng), spot, level, item.box.yaw, item.id)
    return crowd


def _top(mesh: Mesh, spot: Points) -> float:
    """The height of the highest triangle whose bounds are over a spot."""
    corners = mesh.vertices[mesh.faces]
    over = (corners.min(axis=1) <= spot)[:, :2] & (corners.max(axis=1) >= spot)[:, :2]
    return float(corners[over.all(axis=1), :, 2].mean(axis=1).max(initial=0))


def _bulky(crowd: Crowd, props: Props, rng: _Rng) -> Prop:
    """Something like a bin, a bag, a printer or a screen."""
    size, draw = rng.uniform((0.2, 0.22, 0.2), (0.45, 0.55, 0.6)), rng.random()
    if draw < 0.15:
        model = load_mesh(str(rng.choice(['monitor_0', 'tv_0'])))
        return Prop(
            model, np.ptp(model.vertices, axis=0) / np.ptp(model.vertices[:, 1]) * 2 * size[1]
        )
    if draw < 0.3:
        return props.piece('chair', rng)
    if draw < 0.65:
        return (props.block if draw < 0.5 else props.soft)(size, rng)
    prop = crowd.small()
    return prop._replace(size=prop.size * size.max() / prop.size.max())


def _beside(start: Points, end: Points, share: float, out: float) -> tuple[Points, float]:
    """A spot so far along a wall and `out` metres from it, and the yaw that faces into the room."""
    x, y = (end - start) / math.dist(start, end)
    return start + share * (end - start) + out * np.array([-y, x]), math.atan2(x, -y)


def _shell(size: Array, props: Props, rng: _Rng) -> Iterator[Mesh]:
    plaster = _plain(rng, rng.uniform(170, 245) * rng.lognormal((0.02, 0, -0.03), 0.02))
    for node in shell((size[0], size[1]), HEIGHT):
        texture, draw = plaster, rng.random()
        if node.label == 'floor':
            texture = props.material(rng) if draw < 0.6 else finish(props.textures, rng)
        elif node.label == 'wall' and draw < 0.25:
            texture = props.material(rng) if draw < 0.1 else _plain(rng, paint(rng))
        yield _slab(node.solid, texture, rng)


def _trim(walls: list[tuple[Points, Points]], props: Props, rng: _Rng) -> Iterator[Mesh]:
    """Skirting boards, rails, floor borders, panels, frames and pillars: long straight edges."""
    colors = [_plain(rng, paint(rng)), _plain(rng, np.full(3, rng.choice([25, 235])))]
    colors += [props.material(rng), _plain(rng, paint(rng))]
    bands = [  # the chance of each; how far out from the wall it goes, its bottom and its top
        (0.75, 0.012, 0, rng.uniform(0.05, 0.15)),
        (0.2, 0.02, rail := rng.uniform(0.6, 1.2), rail + rng.uniform(0.02, 0.12)),
        (0.15, 0.004, 0, rng.uniform(0.7, 1.3)),
        (0.25, rng.uniform(0.08, 0.9), -0.01, 0.001),
    ]
    runs = [(*band[1:], colors[rng.integers(4)]) for band in bands if rng.random() < band[0]]
    for start, end in walls:
        length = math.dist(start, end)
        pieces = [(0.5, length, *run) for run in runs]
        for share in rng.random(rng.poisson(0.35 * length)):
            wide, deep = np.exp(rng.uniform(np.log((0.03, 0.003)), np.log((1.5, 0.15))))
            low, high = (
                (0, float(rng.choice([2.05, HEIGHT]))) if rng.random() < 0.8 else (-0.01, 0.002)
            )
            deep = deep if low == 0 else rng.uniform(1, 4)
            pieces.append((share, wide, deep, low, high, colors[rng.integers(4)]))
        for share, wide, deep, low, high, texture in pieces:
            spot, yaw = _beside(start, end, share, deep / 2)
            box = Box((spot[0], spot[1], (low + high) / 2), (deep, wide, high - low), yaw)
            yield _slab(box, texture, rng)


def _plain(rng: _Rng, rgb: Array) -> ColorImage:
    return np.asarray((rgb * rng.normal(1, rng.uniform(0, 0.015), (64, 64, 1))).clip(0, 255))


def _slab(box: Box, texture: ColorImage, rng: _Rng) -> Mesh:
    """A box whose texture repeats every metre or so."""
    x, y, z = (corners := box.corners()).T
    uv = np.column_stack([x, y] if box.size[2] < 0.021 else [x + y, z]) / rng.uniform(0.5, 2)
    return Mesh(corners, BOX_FACES, uv, np.zeros(len(BOX_FACES), int), [texture])


def _view(size: Array, items: list[Item], fixed: int, rng: _Rng) -> tuple[Array, ...]:
    sides = np.array([sorted(item.box.size) for item in items])
    odds = (sides[:, 1] > 0.06) * np.where(sides[:, 2] < 1.1, 1, 0.3) * sides[:, 0].clip(0.03, 0.25)
    chosen = int(rng.choice(len(items), p=odds / odds.sum()))
    box, parts = items[chosen].box, np.append(np.full(fixed, STAYS), _parts(items, chosen, rng))
    finishes = np.column_stack([
        rng.lognormal(0, 0.25, (len(parts), 1)) * rng.lognormal(0, 0.05, (len(parts), 3)),
        (rng.random(len(parts)) < 0.35) * rng.uniform(0.01, 0.07, len(parts)),
        np.exp(rng.uniform(math.log(0.01), math.log(0.25), len(parts))),
    ])  # fmt: skip
    finishes[1:6, :3] = rng.uniform(0.7, 1.1)  # the ceiling and the walls match
    if rng.random() < 0.3:  # vivid or dark
        finishes[fixed + chosen, :3] = np.exp(rng.uniform(-3.5, 1, rng.choice([1, 3, 3])))
    ambient = rng.lognormal(-0.65, 0.55) * rng.lognormal(0, 0.06, 3)
    return _camera(size, box, rng), ambient, _lamps(size, box, rng), parts, finishes


def _parts(items: list[Item], chosen: int, rng: _Rng) -> Ids:
    """One item goes with what is on it, and any share of the others is left out."""
    index = {item.id: i for i, item in enumerate(items)}
    holders = [
        index.get(item.on if item.box.bottom > 0.1 else 0, i) for i, item in enumerate(items)
    ]
    parts = np.where(rng.random(len(items)) < rng.uniform(-0.3, 0.85), ABSENT, STAYS)
    parts[holders[chosen]], parts[chosen] = STAYS, GOES
    return np.where((parts == STAYS), parts[holders], parts)


def _camera(size: Array, box: Box, rng: _Rng) -> Directions:
    """A window of a camera's image, which the box fills by about half."""
    radius = float(np.linalg.norm(box.size)) / 2
    eyes = rng.uniform((0.2, 0.2, 0.7), (size[0] - 0.2, size[1] - 0.2, 1.9), (12, 3))
    distances = np.linalg.norm(eyes - box.center, axis=1)
    best = abs(np.log(distances / (0.5 + radius * rng.uniform(2, 6)))).argmin()
    half = min(radius / distances[best] / rng.uniform(0.35, 0.7), 0.7)
    ahead = (box.center - eyes[best]) / distances[best] + rng.normal(0, 0.1 * half, 3)
    right = np.cross(ahead, rng.normal((0, 0, 1), 0.08))
    down = np.cross(ahead, right)
    lengths = np.linalg.norm([ahead, right, down], axis=1, keepdims=True)
    return np.vstack([eyes[best], np.array([ahead, half * right, half * down]) / lengths])


def _lamps(size: Array, box: Box, rng: _Rng) -> Array:
    """Most are on the ceiling. The others are windows and standing lamps."""
    room = np.append(size, HEIGHT)
    centres, kinds = rng.random((LAMPS, 3)) * room, rng.random(LAMPS)
    sizes = np.exp(rng.uniform(math.log(0.1), math.log(1.6), (LAMPS, 1))) * np.ones(3)
    centres[:, 2] = np.where(kinds < 0.65, HEIGHT, rng.uniform(1.1, 2, LAMPS))
    sizes[kinds < 0.65, 2] = 0.02
    sizes[kinds > 0.85, rng.integers(2)] = 0.02
    centres = centres.clip(low := np.minimum(sizes / 2 + 0.1, room / 2), room - low)
    shares = rng.dirichlet(np.full(LAMPS, rng.choice([0.4, 2, 6])))
    powers = shares * (((centres - box.center) ** 2).sum(axis=1) + NEAR_LAMP)
    warmth = np.exp(rng.normal(0, 0.12, (LAMPS, 1)) * (1, 0, -1.3))
    return np.stack([centres, sizes, powers[:, None] * warmth], axis=1)
