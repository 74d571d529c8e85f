"""Ray-cast colour, depth and true instance ids of a room or a building."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import cv2
import numpy as np

from scene_graph_ros.catalogue.models import TEXTURE_SIDE, Mesh, load_mesh
from scene_graph_ros.geometry.arrays import (
    Array,
    ColorImage,
    DepthImage,
    Directions,
    Fractions,
    Ids,
    Indices,
    Lengths,
    Pixels,
    Points,
    Pose,
    Raster,
    kernel,
)
from scene_graph_ros.geometry.box import BOX_FACES
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.graph.model import Node
from scene_graph_ros.sim.buildings import Building
from scene_graph_ros.sim.rooms import HEIGHT, SimulatedRoom

LIGHT_CELL = 0.08  # metres; soft shadows are worked out once, on a grid
LAMPS = 6
_EVEN_LIGHT = np.full((2, 2, 2), 0.8, np.float32)  # shadows for a whole building would take seconds
Rays = Array  # (..., 6) an origin and a direction
Barycentric = Array  # (..., 2) where a ray meets its triangle


class SimulatedView(NamedTuple):
    """A noiseless image. `slant` is the cosine between the ray and the surface's normal."""

    color: ColorImage
    depth: DepthImage
    ids: Ids
    slant: Raster


class Renderer:
    """Holds one room's triangles, textures and light."""

    def __init__(
        self,
        room: SimulatedRoom | Building,
        models: Callable[[str], Mesh] = load_mesh,
        finishes: Mapping[str, ColorImage] = {},
    ) -> None:
        import open3d

        rng = np.random.default_rng([room.seed, 1])
        finishes = {
            'floor': _boards(rng),
            'wall': _plaster(rng),
            'ceiling': np.full((1, 1, 3), 235),
            **finishes,
        }
        build, floor = _panel if isinstance(room, SimulatedRoom) else _solid, finishes['floor']
        meshes = {node.id: build(node, finishes.get(node.label, floor)) for node in room.shell()}
        meshes.update({item.id: models(item.model).filling(item.box) for item in room.items})
        parts = list(meshes.values())
        starts = np.cumsum([0] + [len(mesh.vertices) for mesh in parts])
        first = np.cumsum([0] + [len(mesh.textures) for mesh in parts])
        faces = np.vstack([mesh.faces + starts[i] for i, mesh in enumerate(parts)])
        self._uv = np.vstack([mesh.uv for mesh in parts]).astype(np.float32)[faces]
        self._materials = np.concatenate(
            [mesh.materials + first[i] for i, mesh in enumerate(parts)]
        )
        self._ids = np.repeat([*meshes, 0], [*(len(mesh.faces) for mesh in parts), 1])
        self._textures = np.stack([
            cv2.resize(texture.astype(np.uint8), (TEXTURE_SIDE, TEXTURE_SIDE))
            for mesh in parts
            for texture in mesh.textures
        ])  # fmt: skip
        self._tensor, self._scene = open3d.core.Tensor, open3d.t.geometry.RaycastingScene()
        vertices = np.vstack([mesh.vertices for mesh in parts]).astype(np.float32)
        self._scene.add_triangles(self._tensor(vertices), self._tensor(faces.astype(np.uint32)))
        self._corners, self._shell = vertices[faces], len(room.shell())
        self._light = self._shadows(room, rng) if isinstance(room, SimulatedRoom) else _EVEN_LIGHT
        self._sun = np.append(rng.normal(0, 0.45, 2), 0.75)

    def _shadows(self, room: SimulatedRoom, rng: np.random.Generator) -> Fractions:
        """For each cell of the room, the share of the ceiling lamps that reach it."""
        axes = [np.arange(0, side + LIGHT_CELL, LIGHT_CELL) for side in (*room.size, HEIGHT)]
        cells = np.stack(np.meshgrid(*axes, indexing='ij'), axis=-1)
        cells = cells.clip(0.02, np.array([*room.size, HEIGHT]) - 0.02)
        light = np.zeros(cells.shape[:3], np.float32)
        for x, y in rng.uniform(0.15, 0.85, (LAMPS, 2)) * room.size:
            rays = np.concatenate([cells, (x, y, HEIGHT - 0.1) - cells], axis=-1).astype(np.float32)
            light += ~self._scene.test_occlusions(self._tensor(rays), 0.0, 1.0).numpy()
        return light / LAMPS

    def cast(self, origin: Points, directions: Directions) -> SimulatedView:
        """What (H, W, 3) rays from one point hit. Depth is in units of each ray's length."""
        rays = _rays(origin, directions)
        hits = {
            key: value.numpy() for key, value in self._scene.cast_rays(self._tensor(rays)).items()
        }
        depth = np.nan_to_num(hits['t_hit'], posinf=0)
        faces = hits['primitive_ids'].astype(np.int32)  # a miss becomes -1, whose id is 0
        return self._shaded(rays, depth, faces, hits['primitive_uvs'], hits['primitive_normals'])

    def _shaded(
        self,
        rays: Rays,
        depth: DepthImage,
        faces: Indices,
        within: Barycentric,
        normals: Directions,
    ) -> SimulatedView:
        surfaces = (self._uv, self._materials, self._textures, self._light, self._sun)
        color, slant = _shade(rays, depth, faces, within, normals, *surfaces)
        return SimulatedView(color, depth, self._ids[faces].astype(np.uint16), slant)

    def view(self, camera: Camera, world_T_camera: Pose) -> SimulatedView:
        return self.cast(world_T_camera[:3, 3], _directions(camera, world_T_camera))

    def layers(self, camera: Camera, world_T_camera: Pose, count: int) -> SimulatedView:
        """(count, H, W) images of where each ray first meets each object, and then the room."""
        rays = _rays(world_T_camera[:3, 3], _directions(camera, world_T_camera))
        hits = self._scene.list_intersections(self._tensor(rays.reshape(-1, 6)))
        starts, depth, faces, within = (
            hits[key].numpy() for key in ('ray_splits', 't_hit', 'primitive_ids', 'primitive_uvs')
        )
        chosen = _firsts(starts, depth, self._ids[faces], self._shell, count)
        chosen = chosen.reshape(-1, camera.width)
        faces = np.where(chosen < 0, -1, faces[chosen].astype(np.int32))
        normals = np.zeros((*faces.shape, 3), np.float32)
        a, b, c = self._corners[faces[faces >= 0]].swapaxes(0, 1)
        normals[faces >= 0] = (up := np.cross(b - a, c - a)) / np.linalg.norm(up, axis=1)[
            :, None
        ].clip(1e-20)
        rays, depth = np.tile(rays, (count, 1, 1)), depth[chosen] * (chosen >= 0)
        view = self._shaded(rays, depth, faces, within[chosen], normals)
        return SimulatedView(*(np.stack(np.split(image, count)) for image in view))


def _directions(camera: Camera, world_T_camera: Pose) -> Directions:
    rays = camera.unproject(np.ones((camera.height, camera.width), np.float32))
    return rays @ world_T_camera[:3, :3].T.astype(np.float32)


def _rays(origin: Points, directions: Directions) -> Rays:
    return np.dstack([np.broadcast_to(origin, directions.shape), directions]).astype(np.float32)


@kernel
def _firsts(starts: Indices, depth: Lengths, ids: Ids, shell: int, count: int) -> Indices:
    """For each layer and ray, the index of a hit, or -1. Ids up to `shell` end a ray."""
    chosen = np.full((count, len(starts) - 1), -1, np.int32)
    for ray in range(len(starts) - 1):
        layer = 0
        for hit in int(starts[ray]) + np.argsort(depth[starts[ray] : starts[ray + 1]]):
            fresh = True
            for earlier in range(layer):
                fresh &= ids[chosen[earlier, ray]] != ids[hit]
            if ids[hit] <= shell or (fresh and layer < count - 1):
                chosen[layer, ray], layer = hit, layer + 1
            if ids[hit] <= shell:
                break
    return chosen


def _panel(node: Node, texture: ColorImage) -> Mesh:
    """The face of a floor, wall or ceiling that looks into the room."""
    assert node.box
    face = {'floor': [4, 5, 6, 7], 'ceiling': [0, 1, 2, 3], 'wall': [0, 3, 7, 4]}[node.label]
    corners = node.box.corners()[face]
    uv = np.delete(node.box.local(corners), 0 if node.label == 'wall' else 2, axis=1) / 1.6
    return Mesh(corners, np.array([[0, 1, 2], [0, 2, 3]]), uv, np.zeros(2, int), [texture])


def _solid(node: Node, texture: ColorImage) -> Mesh:
    """A whole box: a building's walls are seen from both sides, and in their doorways."""
    corners = node.solid.corners()
    uv = np.delete(node.solid.local(corners), 0 if node.label == 'wall' else 2, axis=1) / 1.6
    return Mesh(corners, BOX_FACES, uv, np.zeros(len(BOX_FACES), int), [texture])


def _boards(rng: np.random.Generator) -> ColorImage:
    wood = np.array([175, 130, 88]) * rng.uniform(0.65, 1.2) + rng.normal(0, 5, 3)
    boards = np.repeat(np.repeat(rng.uniform(0.85, 1.1, (16, 2)), 16, axis=0), 128, axis=1)
    boards = np.array([np.roll(row, i // 16 * 53) for i, row in enumerate(boards)])
    boards[::16] *= 0.75
    grain = cv2.resize(rng.normal(1, 0.04, (TEXTURE_SIDE, 12)), (TEXTURE_SIDE, TEXTURE_SIDE))
    return np.asarray(((boards * grain)[..., None] * wood).clip(0, 255))


def _plaster(rng: np.random.Generator) -> ColorImage:
    return np.asarray(
        rng.uniform(205, 230) + rng.normal(0, 7, 3) + rng.normal(0, 1.2, (64, 64, 1))
    ).clip(0, 255)


@kernel
def _shade(
    rays: Rays, depth: DepthImage, faces: Indices, within: Barycentric, normals: Directions,
    uv: Pixels, materials: Indices, textures: ColorImage, light: Fractions, sun: Directions,
) -> tuple[ColorImage, Raster]:  # fmt: skip
    color, slant = np.zeros((*depth.shape, 3), np.uint8), np.zeros(depth.shape, np.float32)
    at = np.empty(3)
    for v in range(depth.shape[0]):
        for u in range(depth.shape[1]):
            face, ray, normal = faces[v, u], rays[v, u], normals[v, u]
            if face < 0:
                continue
            facing = ray[3] * normal[0] + ray[4] * normal[1] + ray[5] * normal[2]
            sign = -1.0 if facing > 0 else 1.0
            slant[v, u] = abs(facing) / np.sqrt(ray[3] ** 2 + ray[4] ** 2 + ray[5] ** 2)
            for k in range(3):
                place = ray[k] + depth[v, u] * ray[3 + k] + sign * normal[k] * LIGHT_CELL
                at[k] = min(max(place / LIGHT_CELL, 0), light.shape[k] - 1.001)
            lit = 0.0
            for corner in range(8):
                x, y, z = (
                    int(at[0]) + (corner & 1),
                    int(at[1]) + (corner >> 1 & 1),
                    int(at[2]) + (corner >> 2),
                )
                lit += (
                    light[x, y, z]
                    * (1 - abs(at[0] - x))
                    * (1 - abs(at[1] - y))
                    * (1 - abs(at[2] - z))
                )
            sunny = max(sign * (normal[0] * sun[0] + normal[1] * sun[1] + normal[2] * sun[2]), 0)
            shade = 0.35 + 0.2 * slant[v, u] + lit * (0.3 + 0.35 * sunny)
            a, b = within[v, u, 0], within[v, u, 1]
            s = (1 - a - b) * uv[face, 0, 0] + a * uv[face, 1, 0] + b * uv[face, 2, 0]
            t = (1 - a - b) * uv[face, 0, 1] + a * uv[face, 1, 1] + b * uv[face, 2, 1]
            row, column = int(-t % 1 * (TEXTURE_SIDE - 1)), int(s % 1 * (TEXTURE_SIDE - 1))
            for k in range(3):
                color[v, u, k] = min(shade * textures[materials[face], row, column, k] + 8, 255)
    return color, slant
