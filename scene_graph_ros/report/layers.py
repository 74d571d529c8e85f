"""The files that show an LDI: a sheet of its layers, a stereo pair, a video and a glTF."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from scene_graph_ros.config import HmdConfig
from scene_graph_ros.geometry.arrays import ColorImage
from scene_graph_ros.geometry.camera import Camera, resized
from scene_graph_ros.geometry.poses import pose
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.goal_image.sprites import grid_faces
from scene_graph_ros.rendering.ldi.headset import Headset
from scene_graph_ros.rendering.ldi.image import Layer, Ldi

LDI_FILES = ('ldi.npz', 'layers.png', 'stereo.png', 'parallax.webp', 'layers.glb')
TILE = 400  # pixels
COLUMNS = 4
MOST_OBJECTS = 7
SWAY = 0.04  # of the scene's depth
VIDEO_FRAMES, VIDEO_WIDTH = 48, 640
MESH_CELLS = 320  # at most about this many across, and each of two pixels or more


def write_ldi(ldi: Ldi, folder: Path, hmd: HmdConfig) -> None:
    """Write the `LDI_FILES` in a folder."""
    preview = thinned(ldi, VIDEO_WIDTH)
    with ThreadPoolExecutor(1) as pool:  # compression releases the GIL
        saved = pool.submit(ldi.save, folder / 'ldi.npz')
        filmed = pool.submit(_write_video, parallax(preview), folder / 'parallax.webp')
        Image.fromarray(sheet(preview)).save(folder / 'layers.png')
        eyes = Image.fromarray(np.hstack(Headset(hmd).views(ldi)))
        eyes.save(folder / 'stereo.png', compress_level=2)
        (folder / 'layers.glb').write_bytes(glb(ldi))
        saved.result()
        filmed.result()


def thinned(ldi: Ldi, width: int) -> Ldi:
    """The same LDI with every nth row and column, and still at least `width` pixels wide."""
    if (step := min(ldi.camera.width // width, ldi.camera.height, ldi.margin)) < 2:
        return ldi
    disparity, texels = ldi.disparity[:, ::step, ::step], ldi.texels[:, ::step, ::step]
    margin = ldi.margin // step
    rows, columns = (side - 2 * margin for side in disparity.shape[1:])
    fx, fy, cx, cy = (value / step for value in ldi.canvas.lens)
    camera = Camera(width=columns, height=rows, fx=fx, fy=fy, cx=cx - margin, cy=cy - margin)
    ids = None if ldi.ids is None else ldi.ids[:, ::step, ::step]
    return replace(ldi, camera=camera, margin=margin, disparity=disparity, texels=texels, ids=ids)


def _write_video(views: list[ColorImage], path: Path) -> None:
    first, *rest = map(Image.fromarray, views)
    first.save(path, save_all=True, append_images=rest, duration=42, quality=70, method=2)


def sheet(ldi: Ldi) -> ColorImage:
    """The first layers in colour and in depth, then the empty room and the largest objects."""
    low, high = np.quantile(ldi.disparity[ldi.disparity > 0], (0.01, 0.99))
    tiles, kind = [], 'depth' if ldi.measured else 'predicted depth'
    for number in range(min(len(ldi.disparity), COLUMNS)):
        layer, shades = ldi.layer(number), (ldi.disparity[number] - low) / max(high - low, 1e-3)
        heat = cv2.applyColorMap((255 * shades.clip(0, 1)).astype(np.uint8), cv2.COLORMAP_TURBO)
        depth = layer._replace(rgba=np.dstack([heat[..., ::-1], layer.rgba[..., 3]]))
        tiles += [_tile(layer, f'layer {number + 1}'), _tile(depth, f'layer {number + 1}, {kind}')]
    if ldi.ids is not None:
        shown, areas = np.unique(ldi.ids[0][ldi.disparity[0] > 0], return_counts=True)
        largest = [i for i in shown[np.argsort(-areas)].tolist() if i in ldi.labels][:MOST_OBJECTS]
        tiles.append(_tile(ldi.object_layer(0), 'empty room'))
        tiles += [_tile(ldi.object_layer(i), f'{ldi.labels[i]} {i}') for i in largest]
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % min(COLUMNS, len(tiles)))
    return np.vstack([np.hstack(tiles[i : i + COLUMNS]) for i in range(0, len(tiles), COLUMNS)])


def _tile(layer: Layer, title: str) -> ColorImage:
    height, width = layer.depth.shape
    color = np.where(layer.rgba[..., 3:] > 0, layer.rgba[..., :3], np.array([22, 26, 34], 'u1'))
    tile = resized(color, TILE, max(round(TILE * height / width), 1))
    tile = cv2.copyMakeBorder(tile, 24, 2, 2, 2, cv2.BORDER_CONSTANT)
    return cv2.putText(
        tile, title[:40], (6, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (235, 235, 235), 1, cv2.LINE_AA
    )


def parallax(ldi: Ldi) -> list[ColorImage]:
    """The views of an eye that circles, and keeps looking at the middle of the scene."""
    width = min(ldi.camera.width, VIDEO_WIDTH)
    camera = ldi.camera.resized(width, max(round(width * ldi.camera.height / ldi.camera.width), 1))
    depth, views = float(np.median(ldi.render(np.eye(4), camera).depth)), []
    for angle in np.linspace(0, 2 * math.pi, VIDEO_FRAMES, endpoint=False):
        x, y = SWAY * math.cos(angle), SWAY / 2 * math.sin(angle)
        views.append(
            ldi.render(pose((depth * x, depth * y, 0), (y / 2, -x / 2, 0, 1)), camera).color
        )
    return views


def glb(ldi: Ldi) -> bytes:
    """An unlit, textured mesh for each layer, cut at depth edges. The camera is the origin."""
    import trimesh

    scene, (height, width) = trimesh.Scene(), ldi.disparity.shape[1:]
    step = max(2, round(width / MESH_CELLS))
    v, u = np.mgrid[:height:step, :width:step]
    uv = np.column_stack([(u.ravel() + 0.5) / width, 1 - (v.ravel() + 0.5) / height])
    for number, disparity in enumerate(ldi.disparity):
        grown = np.where(disparity > 0, disparity, cv2.dilate(disparity, np.ones((5, 5), np.uint8)))
        if len(faces := grid_faces(grown[v, u], ldi.camera.fx, step)):
            points = ldi.canvas.unproject(reciprocal(grown))[v, u].reshape(-1, 3) * (1, -1, -1)
            texture = Image.fromarray(ldi.texels[number, ..., :3])
            texture.format = 'JPEG'
            look = trimesh.visual.material.PBRMaterial(baseColorTexture=texture, metallicFactor=0)
            mesh = trimesh.Trimesh(
                points, faces, visual=trimesh.visual.TextureVisuals(uv, look), process=False
            )
            mesh.remove_unreferenced_vertices()
            scene.add_geometry(mesh, f'layer {number + 1}', f'layer {number + 1}')
    return bytes(trimesh.exchange.gltf.export_glb(scene, tree_postprocessor=_unlit))


def _unlit(tree: dict[str, Any]) -> None:
    tree['extensionsUsed'] = ['KHR_materials_unlit']
    for material in tree.get('materials', ()):
        material['extensions'] = {'KHR_materials_unlit': {}}
