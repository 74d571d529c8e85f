"""Simulated rooms that are more crowded than real ones, so that most things touch another."""

import math
from itertools import pairwise

import numpy as np

from scene_graph_ros.catalogue.layouts import SHELL_NODES
from scene_graph_ros.catalogue.models import Mesh
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.triangles import sample_faces
from scene_graph_ros.research.training.props import PLAIN, Prop, Props
from scene_graph_ros.research.training.shots import finish
from scene_graph_ros.sim.render import Renderer
from scene_graph_ros.sim.rooms import HEIGHT, Item, SimulatedRoom

OVERLAP = 0.12  # the share of the smaller of two boxes that they may have in common


def crowded_room(number: int, props: Props) -> tuple[SimulatedRoom, Renderer]:
    rng = np.random.default_rng([number, 12])
    width, depth = rng.uniform(3.4, 5.6, 2).tolist()
    crowd = Crowd(props, rng)
    corners = np.array([(0, 0), (width, 0), (width, depth), (0, depth), (0, 0)])
    for start, end in pairwise(corners):
        crowd.line_wall(start, end)
    crowd.set_table(np.array([width, depth]) * rng.uniform(0.42, 0.58, 2))
    for spot in rng.uniform(0.2, (width - 0.2, depth - 0.2), (6, 2)):
        crowd.put(crowd.small(), spot, 0, rng.uniform(0, math.tau))
    room = SimulatedRoom((width, depth), tuple(crowd.items), number)
    patterns = {'floor': props.textures, 'wall': props.textures * (rng.random() < 0.2)}
    finishes = {name: finish(own, rng) for name, own in patterns.items() if rng.random() < 0.6}
    return room, Renderer(room, crowd.meshes.__getitem__, finishes)


class Crowd:
    """Props as they are put into a room. `meshes` has each item's, by its `model`."""

    def __init__(self, props: Props, rng: np.random.Generator) -> None:
        self._props, self._rng = props, rng
        self.items: list[Item] = []
        self.meshes: dict[str, Mesh] = {}

    def put(self, prop: Prop, spot: Array, z: float, yaw: float, on: int = 0) -> Item | None:
        """Add a prop, unless it is inside another. It may be inside the one that it is `on`."""
        box = Box((spot[0], spot[1], z + prop.size[2] / 2), tuple(prop.size.tolist()), yaw)
        if box.top > HEIGHT or any(
            box.shared_volume(other.box) > OVERLAP * min(box.volume, other.box.volume)
            for other in self.items
            if other.id != on and math.dist(box.center, other.box.center) < 1.5
        ):
            return None
        number = SHELL_NODES + len(self.items) + 1
        self.meshes[str(number)] = prop.mesh
        self.items.append(Item(number, 'object', str(number), box, on))
        return self.items[-1]

    def line_wall(self, start: Array, end: Array) -> None:
        """Furniture side by side along a wall, and what hangs on the wall."""
        rng, length = self._rng, math.dist(start, end)
        along = (end - start) / length
        inward = np.array([-along[1], along[0]])
        yaw = math.atan2(inward[1], inward[0])
        for draw, widest_gap in ((self._furniture, 0.8), (self._hung, 0.6)):
            offset, prop = rng.uniform(0, 0.4), draw()
            while offset + prop.size[1] < length:
                spot = start + along * (offset + prop.size[1] / 2) + inward * prop.size[0] / 2
                if item := self.put(prop, spot, prop.elevation, yaw):
                    self._clutter(item)
                offset += prop.size[1] + widest_gap * rng.random() ** 3
                prop = prop if rng.random() < 0.1 else draw()

    def set_table(self, spot: Array) -> None:
        """A table on a rug, with chairs pushed in."""
        rng, props, yaw = self._rng, self._props, self._rng.uniform(0, math.tau)
        prop = props.piece('table', rng) if rng.random() < 0.6 else props.plain('table', rng)
        if table := self.put(prop, spot, 0.012, yaw):
            self._clutter(table)
            chair = props.piece('chair', rng)
            for side in (-1, 1):
                for across in np.arange(0.3, prop.size[1], 0.65) - prop.size[1] / 2:
                    out = side * (prop.size[0] / 2 + rng.uniform(0, 0.35))
                    turn = yaw + math.pi * (side > 0) + rng.normal(0, 0.3)
                    self.put(chair, table.box.placed(np.array([out, across, 0])), 0, turn, table.id)
        if rng.random() < 0.4:
            self.put(props.block(np.append(rng.uniform(1, 2.2, 2), 0.01), rng), spot, 0, yaw)

    def small(self) -> Prop:
        rng, draw = self._rng, self._rng.random()
        if draw < 0.5:
            return self._props.piece('small', rng)
        if draw < 0.7:
            return self._props.soft(rng.uniform((0.15, 0.2, 0.06), (0.45, 0.65, 0.35)), rng)
        height = math.exp(rng.uniform(math.log(0.003), math.log(0.4)))
        return self._props.block(np.append(rng.uniform(0.08, 0.4, 2), height), rng)

    def _furniture(self) -> Prop:
        rng, draw = self._rng, self._rng.random()
        if draw < 0.25:
            return self._props.plain(str(rng.choice(list(PLAIN))), rng)
        return self._props.piece('couch' if draw < 0.4 else 'furniture', rng)

    def _hung(self) -> Prop:
        rng, draw = self._rng, self._rng.random()
        if draw < 0.4:
            return self._props.piece('wall', rng)
        size = np.exp(rng.uniform(np.log((0.003, 0.2, 0.25)), np.log((0.06, 1.3, 1.1))))
        prop = self._props.soft(np.add(size, (0.08, 0, 0.3)), rng) if draw < 0.5 else None
        return (prop or self._props.block(size, rng))._replace(elevation=rng.uniform(0.8, 1.5))

    def _clutter(self, holder: Item) -> None:
        """Small things on the level surfaces of a piece of furniture, shelves included."""
        rng, mesh = self._rng, self.meshes[holder.model].filling(holder.box)
        points, normals = sample_faces(mesh.vertices, mesh.faces, 300)
        level = points[(normals[:, 2] > 0.95) & (points[:, 2] > 0.3)]
        if len(level) < 15:
            return
        count = rng.poisson(rng.uniform(1, 12) * holder.box.size[0] * holder.box.size[1])
        for spot in rng.permutation(level)[:count]:
            yaw = holder.box.yaw + rng.normal(0, 0.4)
            self.put(self.small(), spot, spot[2], yaw, holder.id)
