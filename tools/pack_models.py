"""Convert models from Debian's sweethome3d-furniture into the simulator's catalogue.

apt-get install sweethome3d-furniture && python tools/pack_models.py
"""

import io
import json
import posixpath
import zipfile
from pathlib import Path

import numpy as np
import trimesh

LIBRARIES = Path('/usr/share/sweethome3d/furniture')
OUT = Path(__file__).parents[1] / 'scene_graph_ros' / 'sim' / 'models'
TEXTURE_SIDE = 256
LICENCES = {
    'BlendSwap-CC-0': '[CC0](https://creativecommons.org/publicdomain/zero/1.0/)',
    'BlendSwap-CC-BY': '[CC BY 3.0](https://creativecommons.org/licenses/by/3.0/)',
    'KatorLegaz': '[CC BY 3.0 US](https://creativecommons.org/licenses/by/3.0/us/)',
    'Scopia': '[CC BY 3.0](https://creativecommons.org/licenses/by/3.0/)',
}
# Each library's catalogue numbers, by our label.
CHOSEN = {
    'BlendSwap-CC-0': {
        'nightstand': [4], 'cabinet': [6, 144], 'table lamp': [15], 'table': [27, 134],
        'plant': [77], 'chair': [93, 114, 125], 'refrigerator': [151], 'sofa': [132],
        'trash can': [115], 'bag': [120], 'stuffed animal': [51],
    },
    'BlendSwap-CC-BY': {
        'nightstand': [5], 'cup': [21], 'desk': [54], 'table': [58], 'wardrobe': [63],
        'stand': [82], 'laptop': [99], 'chair': [116], 'backpack': [2], 'microwave': [48],
        'plant': [78], 'book': [9],
    },
    'KatorLegaz': {'cup': [28], 'sofa': [57], 'bookshelf': [80], 'bottle': [87]},
    'Scopia': {
        'bed': [3], 'bottle': [22], 'chair': [31], 'sofa': [32, 37], 'coffee table': [33],
        'plant': [36], 'table': [39], 'monitor': [40], 'vase': [43, 44], 'table lamp': [65],
        'armchair': [69], 'desk': [84, 93], 'box': [174], 'tv': [210], 'bowl': [355],
    },
}  # fmt: skip


def convert(archive, entry):
    """Arrays for one model: z up, facing +x, centred, and standing on z = 0."""
    path = entry('model').lstrip('/')
    folder = posixpath.dirname(path)
    files = {
        posixpath.relpath(name, folder): archive.read(name)
        for name in archive.namelist()
        if name.startswith(folder + '/') and not name.endswith(('/', '.obj'))
    }
    source = io.BytesIO(archive.read(path))
    parts = trimesh.load_scene(source, 'obj', resolver=files).geometry.values()
    vertices, faces, uvs, materials, paints, textures = [], [], [], [], [], {}
    for part in parts:
        material, uv = getattr(part.visual, 'material', None), getattr(part.visual, 'uv', None)
        faces.append(part.faces + sum(map(len, vertices)))
        vertices.append(part.vertices)
        uvs.append(np.zeros((len(part.vertices), 2)) if uv is None else uv)
        materials.append(np.full(len(part.faces), len(paints)))
        if material and material.image and uv is not None and min(material.image.size) > 2:
            jpeg = io.BytesIO()
            material.image.convert('RGB').resize((TEXTURE_SIDE,) * 2).save(jpeg, 'JPEG', quality=85)
            textures[f'texture{len(paints)}'] = np.frombuffer(jpeg.getvalue(), np.uint8)
        paints.append(material.diffuse[:3] if material else (200, 200, 200))
    turn = np.array((entry('modelRotation') or '1 0 0 0 1 0 0 0 1').split(), float).reshape(3, 3)
    points = np.vstack(vertices) @ turn.T
    size = np.array([float(entry(side)) for side in ('width', 'height', 'depth')]) / 100
    points = ((points - points.min(axis=0)) / np.ptp(points, axis=0) - (0.5, 0, 0.5)) * size
    return {
        'vertices': np.rint(points[:, [2, 0, 1]] * 10_000).astype(np.int16),
        'faces': np.vstack(faces).astype(np.int32),
        'uv': np.vstack(uvs).clip(-1000, 1000).astype(np.float16),
        'materials': np.concatenate(materials).astype(np.uint8),
        'paints': np.array(paints, np.uint8),
        **textures,
    }


def main():
    index, credits = {}, []
    for library, labels in CHOSEN.items():
        archive = zipfile.ZipFile(LIBRARIES / f'{library}.sh3f')
        lines = archive.read('PluginFurnitureCatalog.properties').decode('unicode_escape')
        catalog = dict(line.split('=', 1) for line in lines.splitlines() if '=' in line)
        for label, numbers in labels.items():
            for number in numbers:

                def entry(key, catalog=catalog, number=number):
                    return catalog.get(f'{key}#{number}')

                name = (
                    f'{label.replace(" ", "_")}_{sum(e["label"] == label for e in index.values())}'
                )
                arrays = convert(archive, entry)
                np.savez_compressed(OUT / f'{name}.npz', **arrays)
                size = (np.ptp(arrays['vertices'].astype(int), axis=0) / 10_000).tolist()
                index[name] = {'label': label, 'size': size}
                credits.append(
                    f'| {name} | {entry("id")} | {entry("creator")} | {LICENCES[library]} |'
                )
    rows = ',\n'.join(f' "{name}": {json.dumps(entry)}' for name, entry in sorted(index.items()))
    (OUT / 'index.json').write_text('{\n' + rows + '\n}\n')
    (OUT / 'CREDITS.md').write_text(
        '# Model credits\n\nThese models come from the '
        '[Sweet Home 3D libraries](https://www.sweethome3d.com/importModels.jsp). They were\n'
        'rescaled and repacked, and their textures were made smaller.\n\n'
        '| File | Original | Creator | Licence |\n|---|---|---|---|\n'
        + '\n'.join(sorted(credits))
        + '\n'
    )


if __name__ == '__main__':
    main()
