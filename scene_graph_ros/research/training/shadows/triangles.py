"""A room's triangles in a bounding volume hierarchy, as flat arrays that Numba can read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scene_graph_ros.catalogue.models import Mesh
from scene_graph_ros.geometry.arrays import (
    Array,
    Colors,
    Directions,
    Ids,
    Indices,
    Keys,
    Points,
    kernel,
)
from scene_graph_ros.geometry.triangles import smooth_normals

LEAF = 4  # triangles, at most
BITS = 8  # of each coordinate in a Morton code


class Triangles(NamedTuple):
    """The hierarchy's nodes are in depth-first order, so a ray needs no stack."""

    bounds: Points  # (N, 6) each node's lowest and highest corner
    links: Indices  # (N, 3) the node after its subtree, and the range of a leaf's triangles
    edges: Directions  # (T, 3, 3) a corner, and the two edges from it
    normals: Directions  # (T, 3, 3) at each corner
    uv: Array  # (T, 3, 2)
    owners: Ids  # (T,) the index of its mesh
    textures: Indices  # (T, 2) its square texture's first texel, and its side
    texels: Colors

    @classmethod
    def of(cls, meshes: Sequence[Mesh]) -> 'Triangles':
        corners = np.vstack([mesh.vertices[mesh.faces] for mesh in meshes])
        owners = np.repeat(np.arange(len(meshes)), [len(mesh.faces) for mesh in meshes])
        # Each mesh gets a subtree of its own, so that a wall does not widen a cup's nodes.
        places = _morton(np.array([mesh.vertices.mean(axis=0) for mesh in meshes]))
        within = [_morton(mesh.vertices[mesh.faces].mean(axis=1)) for mesh in meshes]
        keys = (places[owners] << 12 | owners) << 3 * BITS | np.concatenate(within)
        order = np.argsort(keys)
        images = [texture for mesh in meshes for texture in mesh.textures]
        sides = np.array([len(image) for image in images])
        firsts = np.cumsum([0, *(len(mesh.textures) for mesh in meshes)])
        materials = np.concatenate([mesh.materials for mesh in meshes]) + firsts[owners]
        corners = corners[order].astype(np.float32)
        bounds, links = _hierarchy(keys[order], corners)
        corners[:, 1:] -= corners[:, :1]
        return cls(
            bounds,
            links,
            corners,
            np.vstack([_normals(mesh) for mesh in meshes])[order].astype(np.float32),
            np.vstack([mesh.uv[mesh.faces] for mesh in meshes])[order].astype(np.float32),
            owners[order].astype(np.int32),
            np.column_stack([np.cumsum(sides**2) - sides**2, sides])[materials[order]].astype('i4'),
            np.vstack([image.reshape(-1, 3).astype(np.uint8) for image in images]),
        )


def _morton(points: Points) -> Keys:
    """Codes that sort points along a curve that fills their bounding cube."""
    shifted = points - points.min(axis=0)
    cells = (shifted / (shifted.max() + 1e-9) * 2**BITS).astype(np.int64)
    return np.asarray(
        sum((cells >> bit & 1) << 3 * bit for bit in range(BITS)) @ np.array([1, 2, 4])
    )


def _normals(mesh: Mesh) -> Directions:
    flat, smooth, curved = smooth_normals(mesh.vertices, mesh.faces)
    return np.where(curved[:, None, None], smooth[mesh.faces], flat[:, None])


@kernel
def _hierarchy(keys: Keys, corners: Points) -> tuple[Points, Indices]:
    """Split sorted keys at their highest differing bit (Lauterbach et al., 2009)."""
    links, bounds = np.zeros((2 * len(keys), 3), np.int32), np.empty((2 * len(keys), 6), np.float32)
    ranges, count = [(0, len(keys))], 0
    while ranges:
        start, stop = ranges.pop()
        if stop - start <= LEAF:
            links[count, 1], links[count, 2] = start, stop
        else:
            middle, bit, last = (start + stop) // 2, 0, keys[stop - 1]
            while (keys[start] ^ last) >> bit > 1:
                bit += 1
            if keys[start] != last:
                middle = start + int(np.searchsorted(keys[start:stop], last >> bit << bit))
            ranges.append((middle, stop))
            ranges.append((start, middle))
        count += 1
    for node in range(count - 1, -1, -1):
        start, stop = links[node, 1], links[node, 2]
        second = links[node + 1, 0] if start == stop else node
        links[node, 0] = links[second, 0] if start == stop else node + 1
        for k in range(3):
            if start == stop:
                bounds[node, k] = min(bounds[node + 1, k], bounds[second, k])
                bounds[node, 3 + k] = max(bounds[node + 1, 3 + k], bounds[second, 3 + k])
            else:
                bounds[node, k] = corners[start:stop, :, k].min() - 1e-4
                bounds[node, 3 + k] = corners[start:stop, :, k].max() + 1e-4
    return bounds[:count].copy(), links[:count].copy()
