"""Reading Sweet Home 3D's furniture libraries, as Debian's sweethome3d-furniture installs them."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scene_graph_ros.catalogue.models import TEXTURE_SIDE, Mesh
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import ColorImage, Lengths, Pixels
from scene_graph_ros.graph.vocabulary import kind_of, kinds, plain

LIBRARIES = Path('/usr/share/sweethome3d/furniture')
OUTDOORS = ('vehicle', 'street furniture', 'creature', 'stair')
# Names whose last words do not say what the thing is. An empty label leaves it out.
MEANS = {
    **dict.fromkeys((
        'football table', 'pool table', 'deck chair', 'beach chair', 'bunk bed', 'mezzanine bed',
        'street lamp', 'street light', 'park light', 'outdoor lamp', 'garage door', 'screen door',
        'letters box', 'flower box', 'plant box', 'abdominal bench', 'cosmetics pot', 'screen',
        'intercom with screen', 'punching ball', 'shipping container', 'water heater', 'class seat',
        'sleeping bag', 'hanging clothes', 'cuckoo clock', 'knife stand', 'keyboard', 'towel rack',
        'stone grill device', 'changing table', 'baby high chair', 'baby bed', 'ryokan chair',
    ), ''),
    **dict.fromkeys((
        'ficus', 'yucca', 'cactus', 'orchids', 'spathiphyllum', 'bonsai tree', 'white lily',
    ), 'plant'),
    **dict.fromkeys(('washbasin', 'small lavatory'), 'sink'),
    **dict.fromkeys(('bath', 'corner bathtub', 'island bath'), 'bathtub'),
    **dict.fromkeys(('sofa 2 seats', 'sofa 3 seats'), 'sofa'),
    **dict.fromkeys(('tv 16:9', 'wall flat tv'), 'tv'),
    **dict.fromkeys(('apple imac 2004', 'apple imac 1998'), 'monitor'),
    **dict.fromkeys(('coffee maker', 'coffee brewer'), 'coffee machine'),
    **dict.fromkeys(('teapot', 'espresso kettle'), 'kettle'),
    **dict.fromkeys(('sneakers', 'mocassin', 'slippers', 'woman shoes'), 'shoe'),
    **dict.fromkeys(('dustbin', 'bullet trash can'), 'trash can'),
    **dict.fromkeys(('glass', 'beer glass'), 'cup'),
    **dict.fromkeys(('drawers cabinet', 'dresser with drawers'), 'commode'),
    **dict.fromkeys(('little lamp', 'camping lamp'), 'table lamp'),
    **dict.fromkeys(('frame chambord', 'frame hôi an'), 'picture'),
    **dict.fromkeys(('chandelier lamp', 'ceiling lamp', 'pendant lamp'), 'light'),
    'toilets unit': 'toilet', 'apple ibook': 'laptop', 'apple iphone': 'telephone',
    'chair with cushion': 'chair', 'television cabinet': 'stand', 'basketball': 'ball',
    'inkjet printer and scanner': 'printer', 'cooker': 'stove', 'puff': 'ottoman',
    'dryer machine': 'washing machine',
}  # fmt: skip


@dataclass(frozen=True)
class Piece:
    """One entry of a library's catalogue."""

    library: str
    number: int
    archive: zipfile.ZipFile
    catalog: dict[str, str]

    def __getitem__(self, key: str) -> str:
        return self.catalog.get(f'{key}#{self.number}', '')

    @property
    def label(self) -> str:
        """Our class for its name; empty if we have none."""
        words = plain(self['name']).split()
        tails = (' '.join(words[i:]) for i in range(len(words)))
        name = next((MEANS.get(t, t) for t in tails if t in MEANS or t in kinds()), '')
        return name and kinds()[name].name

    @property
    def size(self) -> Lengths:
        return np.array([float(self[side]) for side in ('depth', 'width', 'height')]) / 100

    def load(self) -> Mesh:
        """Its model, with z up, facing +x, centred in plan and standing on z = 0."""
        import trimesh

        path = self['model'].lstrip('/')
        folder = posixpath.dirname(path)
        files = {
            posixpath.relpath(name, folder): self.archive.read(name)
            for name in self.archive.namelist()
            if name.startswith(folder + '/') and not name.endswith(('/', '.obj'))
        }
        scene = trimesh.load_scene(io.BytesIO(self.archive.read(path)), 'obj', resolver=files)
        parts = [part for part in scene.geometry.values() if hasattr(part, 'faces')]
        starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
        turn = np.array((self['modelRotation'] or '1 0 0 0 1 0 0 0 1').split(), float).reshape(3, 3)
        points = (np.vstack([part.vertices for part in parts]) @ turn.T)[:, [2, 0, 1]]
        unit = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
        faces = np.vstack([part.faces + starts[i] for i, part in enumerate(parts)])
        uvs, textures = zip(*map(_finish, parts), strict=True)
        materials = np.repeat(np.arange(len(parts)), [len(part.faces) for part in parts])
        vertices = (unit - (0.5, 0.5, 0)) * self.size
        return Mesh(vertices, faces, np.vstack(uvs).clip(-1000, 1000), materials, list(textures))


def _finish(part: Any) -> tuple[Pixels, ColorImage]:
    """Its texture coordinates, and its texture or one pixel of its paint."""
    material, uv = getattr(part.visual, 'material', None), getattr(part.visual, 'uv', None)
    if material and material.image and uv is not None and min(material.image.size) > 2:
        return uv, np.array(material.image.convert('RGB').resize((TEXTURE_SIDE,) * 2))
    paint = np.array([[material.diffuse[:3] if material else (200, 200, 200)]], np.uint8)
    return np.zeros((len(part.vertices), 2)), paint


def pieces(folder: Path = LIBRARIES) -> Iterator[Piece]:
    """Every entry of every .sh3f file in a folder."""
    if not (files := sorted(folder.glob('*.sh3f'))):
        raise InputError(
            f'there is no .sh3f library in {folder}; run apt install sweethome3d-furniture, or '
            'give a folder of them with --data'
        )
    for file in files:
        try:
            archive = zipfile.ZipFile(file)
            lines = archive.read('PluginFurnitureCatalog.properties').decode('unicode_escape')
        except (OSError, KeyError, zipfile.BadZipFile) as error:
            raise InputError(f'{file} is not a furniture library ({error}); remove it') from error
        catalog = dict(line.split('=', 1) for line in lines.splitlines() if '=' in line)
        for key in catalog:
            if key.startswith('name#'):
                yield Piece(file.stem, int(key.removeprefix('name#')), archive, catalog)


def indoor_pieces(folder: Path = LIBRARIES) -> list[Piece]:
    """The library's pieces that are of a class that we know, and that belong indoors."""
    named = [piece for piece in pieces(folder) if piece.label]
    if not (found := [p for p in named if not any(map(kind_of(p.label).is_a, OUTDOORS))]):
        raise InputError(f'no model in {folder} has the name of a class that we know')
    return found
