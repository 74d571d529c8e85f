"""Convert models from Debian's sweethome3d-furniture into the catalogue.

apt-get install sweethome3d-furniture && python tools/pack_models.py
"""

import io
import json

import numpy as np
from PIL import Image

from scene_graph_ros.catalogue.models import FOLDER
from scene_graph_ros.catalogue.sweethome import pieces

CREDITS = """# Credits

## Room layouts

`layouts.npz` is derived from the object metadata of the AI2-THOR and RoboTHOR scenes that the Allen
Institute for AI publishes with [ProcTHOR](https://github.com/allenai/procthor), under Apache-2.0.
Only classes and boxes were kept. Parts of objects were dropped, and walls were inferred.

## Models

These come from the [Sweet Home 3D libraries](https://www.sweethome3d.com/importModels.jsp). They
were rescaled and repacked, and their textures were made smaller.

| File | Original | Creator | Licence |
|---|---|---|---|
{}

## The networks

The weights in `nets/weights` were learned from models in the same libraries, by these creators.

| Creator | Licence |
|---|---|
{}
"""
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


def convert(piece):
    mesh, textures = piece.load(), {}
    for number, texture in enumerate(mesh.textures):
        if texture.size > 3:
            Image.fromarray(texture).save(jpeg := io.BytesIO(), 'JPEG', quality=85)
            textures[f'texture{number}'] = np.frombuffer(jpeg.getvalue(), np.uint8)
    return {
        'vertices': np.rint(mesh.vertices * 10_000).astype(np.int16),
        'faces': mesh.faces.astype(np.int32),
        'uv': mesh.uv.astype(np.float16),
        'materials': mesh.materials.astype(np.uint8),
        'paints': np.array([texture[0, 0] for texture in mesh.textures], np.uint8),
        **textures,
    }


def main():
    found, index, credits = {(p.library, p.number): p for p in pieces()}, {}, []
    for library, labels in CHOSEN.items():
        for label, piece in ((k, found[library, n]) for k in labels for n in labels[k]):
            name = f'{label.replace(" ", "_")}_{sum(e["label"] == label for e in index.values())}'
            arrays = convert(piece)
            np.savez_compressed(FOLDER / f'{name}.npz', **arrays)
            size = (np.ptp(arrays['vertices'].astype(int), axis=0) / 10_000).tolist()
            index[name] = {'label': label, 'size': size}
            credits.append(f'| {name} | {piece["id"]} | {piece["creator"]} | {LICENCES[library]} |')
    learned = {(p['creator'], p.library) for p in found.values() if p.label}
    creators = (f'| {creator} | {LICENCES[library]} |' for creator, library in learned)
    rows = ',\n'.join(f' "{name}": {json.dumps(entry)}' for name, entry in sorted(index.items()))
    (FOLDER / 'index.json').write_text('{\n' + rows + '\n}\n')
    tables = ('\n'.join(sorted(set(lines))) for lines in (credits, creators))
    (FOLDER / 'CREDITS.md').write_text(CREDITS.format(*tables), 'utf-8')


if __name__ == '__main__':
    main()
