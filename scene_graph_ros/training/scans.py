"""Simulated scans for the point network: artists' rooms, as our own mapper finds them.

Rooms and meshes are both split, so a held-out scan shares neither with a training scan.
"""

import math
from collections import defaultdict
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from rich.progress import track

from scene_graph_ros.catalogue.layouts import layouts
from scene_graph_ros.catalogue.models import Mesh, distortion
from scene_graph_ros.catalogue.sweethome import Piece, indoor_pieces
from scene_graph_ros.config import Config
from scene_graph_ros.files import make_folder
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.geometry.grid import one_per_cell
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.relations import relate
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.sensors.frame import Cloud
from scene_graph_ros.sim.carpentry import MAKERS, made
from scene_graph_ros.sim.render import Renderer
from scene_graph_ros.sim.rooms import HEIGHT, Item, Room
from scene_graph_ros.sim.walk import walk
from scene_graph_ros.training.graphs import Variants
from scene_graph_ros.training.loop import CONSOLE

SCANS, HELD_OUT_SCANS = 900, 60
CAMERA = Camera(width=320, height=240, fx=230.0, fy=230.0, cx=159.5, cy=119.5)
FRAMES = (20, 44)
EVERY = 4  # of each class's meshes, one in this many is held out
PLAIN = 0.5  # the share that is made by `carpentry`, of its classes, in a training scan
SAME_OBJECT = 0.25  # IoU; a node that fits no object so well is a fragment or a lump
STANDS_IN = {'counter': 'cabinet', 'side table': 'table', 'light': 'lamp'}


def scans(folder: Path, held_out: bool, count: int | None = None) -> list[SceneGraph]:
    """Each is kept in `folder`, so that it is made only once."""
    make_folder(folder)
    names = range(count or (HELD_OUT_SCANS if held_out else SCANS))
    files = [folder / f'{"held_out" if held_out else "training"}_{number}.json' for number in names]
    for number in track([n for n in names if not files[n].exists()], 'Scanning', console=CONSOLE):
        _scan(number, held_out).save(files[number])
    return list(map(SceneGraph.load, files))


class _Furniture:
    """One side of the split of the library's meshes."""

    def __init__(self, held_out: bool) -> None:
        every: dict[str, list[Piece]] = defaultdict(list)
        for piece in indoor_pieces():
            every[piece.label].append(piece)
        self.pieces = {
            label: own
            for label, found in every.items()
            if (own := [p for i, p in enumerate(found) if (i % EVERY == 1) == held_out])
        }
        self._named = {f'{p.library}{p.number}': p for own in self.pieces.values() for p in own}
        self.variants = Variants([(p.label, tuple(p.size.tolist())) for p in self._named.values()])
        self.mesh, self._held_out = lru_cache(500)(self._mesh), held_out

    def _mesh(self, name: str) -> Mesh:
        label, plain, seed = name.partition(':')
        vertices, faces = made(label, int(seed)) if plain else self._named[name].load()[:2]
        blank = np.zeros((len(vertices), 2)), np.zeros(len(faces), int), [np.full((1, 1, 3), 150)]
        return Mesh(vertices, faces, *blank)

    def item(self, node: Node, rng: np.random.Generator) -> Item | None:
        """A mesh of the node's class, stretched only part of the way to the artist's size."""
        assert node.box
        names = [STANDS_IN.get(name, name) for name in node.hierarchy[:-2] or node.hierarchy[:1]]
        if not (own := next((self.pieces[name] for name in names if name in self.pieces), None)):
            return None
        if not self._held_out and own[0].label in MAKERS and rng.random() < PLAIN:
            return Item(node.id, own[0].label, f'{own[0].label}:{rng.integers(1000)}', node.box)
        misfits = [distortion(tuple(piece.size), node.box.size) for piece in own]
        piece = own[np.argmin(misfits - 0.35 * rng.gumbel(size=len(own)))]
        size = node.box.size * (piece.size / node.box.size) ** rng.uniform(0, (0.6, 0.6, 1))
        center = *node.box.center[:2], node.box.bottom + size[2] / 2
        box = Box(center, tuple(size.tolist()), node.box.yaw)
        return Item(node.id, piece.label, f'{piece.library}{piece.number}', box)


_furniture = cache(_Furniture)


def _furnished(number: int, held_out: bool, rng: np.random.Generator) -> Room:
    rooms, furniture = [one for one in layouts() if one.held_out == held_out], _furniture(held_out)
    graph = furniture.variants.of(rooms[number * 37 % len(rooms)].graph(), rng)
    floor, supports = graph.find('floor')[0].box, graph.supports()
    assert floor
    corner, items = floor.corners()[4:].min(axis=0), dict[int, Item]()
    for node in (node for node in graph.nodes if node.id in supports and not node.kind.structural):
        base, item = graph.node(supports[node.id].object), furniture.item(node, rng)
        holder = items.get(base.id) if base.kind.holds and not base.kind.backed else None
        if item is None or not (holder or base.kind.structural) or base.is_a('ceiling'):
            continue
        box = item.box.moved(-corner)
        if holder or base.is_a('floor'):
            box = box.moved(np.array([0, 0, (holder.box.top if holder else 0) - box.bottom]))
        crowded = any(
            box.shared_volume(other.box) > (0.6 if 'chair' in item.label else 0.15) * box.volume
            for other in items.values()
        )
        if not crowded and box.top < HEIGHT:
            items[item.id] = replace(item, box=box)
    return Room(floor.size[:2], tuple(items.values()), number + 10_000 * held_out)


def _scan(number: int, held_out: bool) -> SceneGraph:
    """The mapper's nodes with the true labels and edges. Every other scan goes in as one cloud."""
    rng = np.random.default_rng([number, held_out])
    room, mapper = _furnished(number, held_out, rng), Mapper(Config(detector={'model': 'none'}))
    renderer = Renderer(room, _furniture(held_out).mesh)
    frames = walk(room, frames=int(rng.integers(*FRAMES)), camera=CAMERA, renderer=renderer)
    seen = []
    for frame in frames:
        assert frame.world_T_camera is not None
        if number % 2:
            mapper.add(replace(frame, color=None, masks=None))
        else:
            points = CAMERA.unproject(frame.depth)[(frame.depth > 0) & (frame.depth < 4.5)]
            seen.append(transform(frame.world_T_camera, points[::2]))
    if seen:
        cloud = np.vstack(seen)
        mapper.add(Cloud(points=cloud[one_per_cell(cloud, rng.uniform(0.02, 0.03))]))
    truth = relate(replace(room.graph(), view_yaw=rng.uniform(-math.pi, math.pi)))
    return _labelled(mapper.graph(), truth)


def _labelled(found: SceneGraph, truth: SceneGraph) -> SceneGraph:
    nodes, stands_for = [], defaultdict(list)
    for node in found.nodes:
        fit, real = max(
            ((_fit(node, real), real) for real in truth.nodes), key=lambda pair: pair[0]
        )
        if fit >= SAME_OBJECT:
            stands_for[real.id].append(node.id)
        label = (
            node.label if node.kind.structural else real.label if fit >= SAME_OBJECT else UNNAMED
        )
        nodes.append(Node(node.id, label, node.box, points=node.points))
    edges = [
        Edge(a, edge.predicate, b)
        for edge in truth.edges
        for a in stands_for[edge.subject]
        for b in stands_for[edge.object]
    ]
    return SceneGraph(nodes, edges, view_yaw=truth.view_yaw)


def _fit(node: Node, real: Node) -> float:
    assert node.box and real.box
    if node.kind.structural and node.label == real.label and node.points is not None:
        return float(real.box.contains(node.points, 0.08).mean())
    if node.kind.structural or real.kind.structural:
        return 0.0
    grown = (replace(box, size=tuple(np.add(box.size, 0.04))) for box in (node.box, real.box))
    return Box.iou(*grown)
