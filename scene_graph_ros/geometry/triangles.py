"""Points on triangle meshes. Importing trimesh for this would take a quarter of a second."""

import numpy as np

from scene_graph_ros.geometry.arrays import Areas, Directions, Faces, Mask, Points

CURVED = 0.85  # the least cosine between the normals of a face and its corners, on a smooth surface


def face_areas(vertices: Points, faces: Faces) -> Areas:
    return np.asarray(np.linalg.norm(_crossed(vertices, faces), axis=1) / 2)


def face_normals(vertices: Points, faces: Faces) -> Directions:
    """Of unit length, or 0 for a face with no area."""
    crossed = _crossed(vertices, faces)
    return np.asarray(crossed / np.linalg.norm(crossed, axis=1, keepdims=True).clip(1e-20))


def smooth_normals(vertices: Points, faces: Faces) -> tuple[Directions, Directions, Mask]:
    """The normals of the faces and of the vertices, and which faces are on a smooth surface."""
    flat = face_normals(vertices, faces).astype(np.float32)
    # A vertex is repeated where two textures meet, and its copies must share a normal.
    same = np.unique(vertices @ np.sqrt([1, 10, 55]), return_inverse=True)[1]
    corners = same[faces].ravel()
    sums = [np.bincount(corners, np.repeat(part, 3), len(vertices)) for part in flat.T]
    smooth = np.column_stack(sums).astype(np.float32)[same]
    smooth /= np.linalg.norm(smooth, axis=1, keepdims=True).clip(1e-9)
    return flat, smooth, np.einsum('fcx,fx->fc', smooth[faces], flat).min(axis=1) > CURVED


def sample_faces(vertices: Points, faces: Faces, count: int) -> tuple[Points, Directions]:
    """Points that are spread evenly over a mesh, the same each time, and their unit normals."""
    rng, areas = np.random.default_rng(0), face_areas(vertices, faces)
    drawn = rng.choice(len(faces), count, p=areas / areas.sum())
    points = np.einsum('nc,ncx->nx', rng.dirichlet(np.ones(3), count), vertices[faces[drawn]])
    return points, face_normals(vertices, faces[drawn])


def _crossed(vertices: Points, faces: Faces) -> Directions:
    a, b, c = vertices[faces].swapaxes(0, 1)
    return np.cross(b - a, c - a)
