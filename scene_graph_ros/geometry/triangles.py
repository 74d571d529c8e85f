"""Points on triangle meshes. Importing trimesh for this would take a quarter of a second."""

import numpy as np

from scene_graph_ros.geometry.arrays import Areas, Directions, Faces, Points


def face_areas(vertices: Points, faces: Faces) -> Areas:
    return np.asarray(np.linalg.norm(_crossed(vertices, faces), axis=1) / 2)


def face_normals(vertices: Points, faces: Faces) -> Directions:
    """Of unit length, or 0 for a face with no area."""
    crossed = _crossed(vertices, faces)
    return np.asarray(crossed / np.linalg.norm(crossed, axis=1, keepdims=True).clip(1e-20))


def sample_faces(vertices: Points, faces: Faces, count: int) -> tuple[Points, Directions]:
    """Points that are spread evenly over a mesh, the same each time, and their unit normals."""
    rng, areas = np.random.default_rng(0), face_areas(vertices, faces)
    drawn = rng.choice(len(faces), count, p=areas / areas.sum())
    points = np.einsum('nc,ncx->nx', rng.dirichlet(np.ones(3), count), vertices[faces[drawn]])
    return points, face_normals(vertices, faces[drawn])


def _crossed(vertices: Points, faces: Faces) -> Directions:
    a, b, c = vertices[faces].swapaxes(0, 1)
    return np.cross(b - a, c - a)
