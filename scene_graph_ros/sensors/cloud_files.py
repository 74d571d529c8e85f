"""PLY and PCD files."""

import re
from pathlib import Path

import numpy as np

from scene_graph_ros.errors import InputError, first_line
from scene_graph_ros.files import reading
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.limits import MAX_POINTS, check_limit

SUFFIXES = ('.ply', '.pcd')
MESH_SPACING = 0.012  # between the points that are drawn from a mesh's faces
MAX_MESH_POINTS = 20_000_000


def read_cloud_file(path: Path) -> tuple[Array, Array | None]:
    """(H, W, 3) points and colours, as `decode_cloud` gives them. H is 1 unless it is organized."""
    with reading(path):
        with path.open('rb') as file:
            header = file.read(1 << 16)
        counts = dict(
            re.findall(rb'^(element vertex|POINTS|HEIGHT)\s+(\d{1,18})', header, re.MULTILINE)
        )
        count, height = int(counts.get(b'element vertex') or counts.get(b'POINTS', 0)), 1
        check_limit(count, MAX_POINTS, 'points')
        if count == 0:
            raise InputError('it has no points, or is not a PLY or PCD file')
        if path.suffix.lower() == '.ply':
            points, colors = _read_ply(path, count)
        else:
            points, colors = _read_pcd(path, count)
            height = max(int(counts.get(b'HEIGHT', 1)), 1)
        shape = (height if len(points) % height == 0 else 1, -1, 3)
        return points.reshape(shape), None if colors is None else colors.reshape(shape)


def _cut_short(count: int) -> InputError:
    return InputError(f'it does not hold the {count:,} points that it declares; export it again')


def _read_ply(path: Path, count: int) -> tuple[Array, Array | None]:
    import trimesh

    try:
        shape = trimesh.load(path, 'ply', process=False, skip_materials=True)
        points = np.asarray(shape.vertices, np.float64)
    except Exception as error:  # trimesh lets through whatever a damaged file makes NumPy raise
        raise InputError(
            f'not a readable PLY file ({first_line(error)}); export it again'
        ) from error
    if len(points) < count:
        raise _cut_short(count)
    if isinstance(shape, trimesh.PointCloud):
        return points, np.array(shape.colors[:, :3], np.uint8) if len(shape.colors) else None
    assert isinstance(shape, trimesh.Trimesh)
    try:
        wanted = int(min(np.nan_to_num(shape.area) / MESH_SPACING**2, MAX_MESH_POINTS)) + 1
        points, faces = trimesh.sample.sample_surface(shape, wanted, seed=0)[:2]
    except IndexError as error:
        raise InputError('its faces name vertices that are not there; export it again') from error
    if isinstance(shape.visual, trimesh.visual.ColorVisuals) and shape.visual.kind:
        return points, np.array(shape.visual.face_colors[faces, :3], np.uint8)
    return points, None


def _read_pcd(path: Path, count: int) -> tuple[Array, Array | None]:
    import open3d

    with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
        cloud = open3d.io.read_point_cloud(str(path), format='pcd')
    if len(cloud.points) != count:
        raise _cut_short(count)
    colors = (
        np.rint(np.asarray(cloud.colors) * 255).astype(np.uint8) if cloud.has_colors() else None
    )
    return np.array(cloud.points), colors
