"""Artists' rooms, furnished from the whole library. Rooms and meshes are both split."""

from collections import defaultdict
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from scene_graph_ros.catalogue.layouts import layouts
from scene_graph_ros.catalogue.models import Mesh, distortion
from scene_graph_ros.catalogue.sweethome import Piece, indoor_pieces
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import Node
from scene_graph_ros.research.training.graphs import Variants
from scene_graph_ros.sim.carpentry import MAKERS, made
from scene_graph_ros.sim.rooms import HEIGHT, Item, SimulatedRoom

EVERY = 4  # of each class's meshes, one in this many is held out
PLAIN = 0.5  # the share that is made by `carpentry`, of its classes, in a training scan
STANDS_IN = {'counter': 'cabinet', 'side table': 'table', 'light': 'lamp'}


class Furniture:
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
        if not plain:
            return self._named[name].load()
        rng = np.random.default_rng(int(seed))
        paint = rng.uniform(20, 230) * rng.uniform((1, 0.7, 0.5), 1.1)
        return Mesh.painted(*made(label, int(seed)), paint)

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


furniture_of = cache(Furniture)


def furnished_room(number: int, held_out: bool, rng: np.random.Generator) -> SimulatedRoom:
    rooms = [one for one in layouts() if one.held_out == held_out]
    furniture = furniture_of(held_out)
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
    return SimulatedRoom(floor.size[:2], tuple(items.values()), number + 10_000 * held_out)
