"""Cloud and mesh files: PLY, PCD, LAS, LAZ, OBJ, STL and glTF."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scene_graph_ros.errors import InputError, first_line
from scene_graph_ros.files import reading
from scene_graph_ros.geometry.arrays import Colors, Faces, Points, Pose
from scene_graph_ros.geometry.poses import pose, transform
from scene_graph_ros.limits import MAX_DECOMPRESSED_BYTES, MAX_POINTS, check_limit
from scene_graph_ros.sensors.axes import Z_UP_T_Y_UP

_PCD_HEADER = re.compile(
    rb'(?:(?:#[^\n]*|(?:VERSION|FIELDS|TYPE|VIEWPOINT|WIDTH|HEIGHT|POINTS) [ -~]*\r?'
    rb'|(?:SIZE|COUNT)(?: +\d{1,4})+ *\r?)\n)+DATA (ascii|binary|binary_compressed) *\r?\n'
)
_CHANNELS = [('red', 'green', 'blue'), ('r', 'g', 'b')]
_CHANNELS += [('diffuse_red', 'diffuse_green', 'diffuse_blue')]
_LINEAR_UNITS = 3076  # the GeoTIFF key
_PER_METRE = {9001: 1, 9002: 1 / 0.3048, 9003: 3937 / 1200}  # by EPSG code


@dataclass(frozen=True, eq=False)
class CloudFile:
    """(N, 3) points in the file's own unit, and uint8 RGB colours if it has any.

    With (F, 3) `faces` it is a mesh, and has a colour for each face instead.
    """

    points: Points
    colors: Colors | None = None
    faces: Faces | None = None
    rows: int = 1  # more if it is organized
    viewpoint: Pose | None = None  # the pose of the sensor
    per_metre: float = 0  # if the file names its unit


def read_cloud_file(path: Path) -> CloudFile:
    with reading(path):
        with path.open('rb') as file:
            header = file.read(1 << 16)
        return _READERS[path.suffix.lower()](path, header)


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the readers let through whatever a damaged file makes NumPy raise
        raise InputError(
            f'not a readable {path.suffix[1:].upper()} file ({first_line(error)}); export it again'
        ) from error


def _declared(header: bytes, key: str) -> int:
    counts = re.findall(rb'^%b +(\d{1,18})\s*$' % key.encode(), header, re.MULTILINE)
    if len(counts) != 1 or int(counts[0]) == 0:
        raise InputError(f'its header needs one "{key}" above 0; is it a PLY or PCD with points?')
    check_limit(int(counts[0]), MAX_POINTS, 'points')
    return int(counts[0])


def _cut_short(count: int, what: str = 'points') -> InputError:
    return InputError(f'it does not hold the {count:,} {what} that it declares; export it again')


def _as_bytes(colors: Colors) -> Colors:
    """Colours as uint8. Their range is 1, 255 or 65535, whatever type the file stores."""
    top = np.nanmax(colors, initial=0)
    full = 1 if top <= 1.001 and colors.dtype.kind == 'f' else 255 if top <= 255 else 65535
    return np.rint(np.nan_to_num(colors) * (255 / full)).clip(0, 255).astype(np.uint8)


def _named_colors(fields: Mapping[str, Any]) -> Colors | None:
    for names in _CHANNELS:
        if all(name in fields for name in names):
            return _as_bytes(np.column_stack([np.ravel(fields[name]) for name in names]))
    return None


def _mesh(points: Points, faces: Faces, colors: Colors | None) -> CloudFile:
    """A mesh whose faces get their colours from its vertices."""
    if not 0 <= faces.min() <= faces.max() < len(points):
        raise InputError('its faces name vertices that are not there; export it again')
    blended = None if colors is None else colors[faces].mean(axis=1).astype(np.uint8)
    return CloudFile(points, blended, faces)


def _read_ply(path: Path, header: bytes) -> CloudFile:
    import trimesh

    count = _declared(header, 'element vertex')
    try:
        with _parsing(path):
            shape = trimesh.load(path, 'ply', process=False, fix_texture=False, skip_materials=True)
            points, elements = np.asarray(shape.vertices, np.float64), shape.metadata['_ply_raw']
    except InputError:
        if not re.search(rb'^format binary.*^element face +[1-9]', header, re.M | re.S):
            raise
        return _read_polygons(path, count, _declared(header, 'element face'))
    if len(points) < count:
        raise _cut_short(count)
    table = elements['vertex']['data']
    names = table if isinstance(table, dict) else table.dtype.names
    colors = _named_colors({name.lower(): table[name] for name in names})
    if len(faces := np.asarray(getattr(shape, 'faces', ()))) == 0:
        return CloudFile(points, colors)
    if colors is None and shape.visual.kind == 'face':
        return CloudFile(points, np.array(shape.visual.face_colors[:, :3]), faces)
    return _mesh(points, faces, colors)


def _read_polygons(path: Path, vertices: int, faces: int) -> CloudFile:
    """A binary PLY whose faces differ in their number of corners, which trimesh cannot read."""
    import open3d

    if path.stat().st_size < 3 * vertices + 4 * faces:
        raise _cut_short(faces, 'faces')
    with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
        mesh = open3d.io.read_triangle_mesh(str(path))
    if len(mesh.triangles) < faces:
        raise _cut_short(faces, 'faces')
    colors = _as_bytes(np.asarray(mesh.vertex_colors) * 255) if mesh.has_vertex_colors() else None
    return _mesh(np.array(mesh.vertices), np.array(mesh.triangles), colors)


def _read_pcd(path: Path, header: bytes) -> CloudFile:
    import open3d

    # Open3D allocates whatever a header says, and reports no cause when it fails.
    layout = _PCD_HEADER.match(header)
    if not layout:
        raise InputError('its header is not that of a PCD file; export it again')
    count, rows = _declared(layout[0], 'POINTS'), _declared(layout[0], 'HEIGHT')
    if _declared(layout[0], 'WIDTH') * rows != count:
        raise InputError('its WIDTH times its HEIGHT is not its POINTS; export it again')
    room = path.stat().st_size - layout.end()
    if layout[1] == b'binary_compressed':
        sizes = np.frombuffer(header[layout.end() :][:8].ljust(8, b'\0'), '<u4').tolist()
        check_limit(sizes[1], MAX_DECOMPRESSED_BYTES, 'decompressed bytes')
        room = sizes[1] if sizes[0] <= room else 0
    if room < 5 * count or (layout[1] == b'ascii' and _lines(path, layout.end()) < count):
        raise _cut_short(count)
    with (
        open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error),
        _parsing(path),
    ):
        cloud = open3d.t.io.read_point_cloud(str(path), format='pcd')
        fields = {name.lower(): values.numpy() for name, values in cloud.point.items()}
    if len(fields.get('positions', ())) != count:
        raise _cut_short(count)
    colors = _as_bytes(fields['colors']) if 'colors' in fields else _named_colors(fields)
    viewpoint = None
    if given := re.search(rb'^VIEWPOINT((?: +\S+){7})', layout[0], re.MULTILINE):
        x, y, z, w, *xyz = map(float, given[1].split())
        viewpoint = pose((x, y, z), (*xyz, w)) if w or any(xyz) else None
    return CloudFile(fields['positions'].astype(np.float64), colors, None, rows, viewpoint)


def _lines(path: Path, start: int) -> int:
    with path.open('rb') as file:
        file.seek(start)
        return sum(1 for _ in file)


def _read_las(path: Path, _: bytes) -> CloudFile:
    import laspy

    with _parsing(path), laspy.open(path) as reader:
        count = reader.header.point_count
        check_limit(count, MAX_POINTS, 'points')
        needed = reader.header.offset_to_point_data + count * reader.header.point_format.size
        if not reader.header.are_points_compressed and path.stat().st_size < needed:
            raise _cut_short(count)
        data = reader.read()
    names = set(data.point_format.dimension_names) & set(_CHANNELS[0])
    colors = _named_colors({name: data[name] for name in names})
    keys = [key for record in data.vlrs for key in getattr(record, 'geo_keys', ())]
    units = [_PER_METRE.get(key.value_offset, 0) for key in keys if key.id == _LINEAR_UNITS]
    return CloudFile(
        np.asarray(data.xyz),
        colors if colors is not None and colors.any() else None,
        per_metre=max(units, default=0),
    )


def _read_scene(path: Path, _: bytes) -> CloudFile:
    """A scene's parts, each at its own pose, with colours sampled from their textures."""
    import trimesh

    with _parsing(path):
        parts = [
            part
            for part in trimesh.load_scene(path, process=False).dump()
            if hasattr(part, 'visual')
        ]
        meshes = [part for part in parts if len(getattr(part, 'faces', ()))]
        parts = meshes or [part for part in parts if len(part.vertices)]
        if not parts:
            raise InputError('it has no points and no faces')
        points = np.vstack([part.vertices for part in parts])
        check_limit(len(points), MAX_POINTS, 'points')
        shades = [_vertex_colors(part) for part in parts]
        colors = np.vstack(shades) if any(part.visual.defined for part in parts) else None
    if path.suffix.lower() in ('.glb', '.gltf'):
        points = transform(Z_UP_T_Y_UP, points)
    if not meshes:
        return CloudFile(points, colors)
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    faces = np.vstack([part.faces + start for part, start in zip(parts, starts, strict=False)])
    return _mesh(points, faces, colors)


def _vertex_colors(part: Any) -> Colors:
    visual, shape = part.visual, (len(part.vertices), 3)
    if visual.kind == 'texture':
        painted = None if visual.uv is None else visual.material.to_color(visual.uv)
        rgba = visual.material.main_color if painted is None else painted
    else:
        rgba = visual.vertex_colors if visual.defined else (128, 128, 128)
    return np.broadcast_to(np.asarray(rgba, np.uint8)[..., :3], shape)


_READERS: dict[str, Callable[[Path, bytes], CloudFile]] = {
    '.ply': _read_ply,
    '.pcd': _read_pcd,
    **dict.fromkeys(('.las', '.laz'), _read_las),
    **dict.fromkeys(('.obj', '.stl', '.glb', '.gltf'), _read_scene),
}
SUFFIXES = tuple(_READERS)
