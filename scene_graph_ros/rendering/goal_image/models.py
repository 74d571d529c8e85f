"""The model that stands for a node, and that model as a camera sees it in a room's light."""

from dataclasses import replace

import cv2
import numpy as np

from scene_graph_ros.catalogue.models import Mesh, closest_model, load_mesh, snug
from scene_graph_ros.geometry.arrays import (
    Colors,
    Directions,
    DisparityImage,
    Fractions,
    Pose,
)
from scene_graph_ros.geometry.camera import Camera, resized
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.geometry.triangles import smooth_normals
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.goal_image import raster
from scene_graph_ros.rendering.goal_image.light import Light
from scene_graph_ros.rendering.goal_image.sprites import Sprite, framed, of_premultiplied

FINER = 2  # models are drawn this many times as large, for smooth outlines
LARGEST = 300  # pixels a side, up to which they are
HOLLOW, DEEP = 0.3, 0.08  # the light that a hollow loses, if it is this share of the model deep
MATT, SHEEN = ('textile', 'seat', 'bed', 'bag', 'toy', 'box'), 0.25  # classes, and their gloss


def model_of(node: Node, graph: SceneGraph) -> Mesh | None:
    """The closest textured model of a node's class, in its box."""
    if (name := closest_model(node.label, node.solid.size)) is None:
        return None
    # What rests on it must meet its top, even if that stretches the model.
    carries = any(edge.object == node.id for edge in graph.supports().values())
    return load_mesh(name).filling(node.solid if carries else snug(name, node.solid))


def recolored(mesh: Mesh, colors: Colors | None, light: Light) -> Mesh:
    """With each material's mean moved most of the way to the usual one of these lit colours."""
    if colors is None or not len(colors):
        return mesh
    usual = np.median(colors, axis=0) / light.gain + 12  # or a black thing would have no shading
    textures = [one + 0.8 * (usual - one.mean(axis=(0, 1))) for one in mesh.textures]
    return replace(mesh, textures=[one.clip(0, 255) for one in textures])


def rendered(
    node: Node, mesh: Mesh, camera_T_world: Pose, camera: Camera, light: Light
) -> Sprite | None:
    """A node's mesh, as sharp as a drawing. None if it is out of view."""
    vertices = transform(camera_T_world, mesh.vertices)
    if (found := framed(vertices, camera)) is None:
        return None
    window, own = found
    finer = FINER if max(own.width, own.height) < LARGEST else 1
    fine = own.resized(finer * own.width, finer * own.height)
    flat, smooth, curved = smooth_normals(vertices, mesh.faces)
    drawn = raster.triangles(vertices, mesh.faces, np.hstack([mesh.uv, smooth]), fine)
    hit = drawn.disparity > 0
    faces, values = drawn.faces[hit], drawn.values[hit]
    paint, materials = np.zeros((len(faces), 3), np.float32), mesh.materials[faces]
    for number in np.unique(materials):
        texture, chosen = mesh.textures[number], materials == number
        places = values[chosen, 1::-1] * (-1, 1) % 1
        rows, columns = (places * np.subtract(texture.shape[:2], 1)).astype(int).T
        paint[chosen] = texture[rows, columns]
    normals = _unit(np.where(curved[faces, None], values[:, 2:], flat[faces]))
    towards = -_unit(fine.unproject(hit.astype(np.float32))[hit])
    normals *= np.sign(np.einsum('ij,ij->i', flat[faces], towards))[:, None]
    gloss = curved[faces] * np.float32(SHEEN if any(map(node.is_a, MATT)) else 1)
    image = np.zeros((*hit.shape, 4), np.float32)
    image[hit, :3] = light.lit(paint, normals, towards, camera_T_world[:3, 2], gloss)
    image[hit, 3] = 1
    sprite = of_premultiplied(window, resized(image, own.width, own.height), drawn.disparity)
    span = float(np.ptp(mesh.vertices, axis=0).max())
    return sprite.dimmed(1 - HOLLOW * _hollows(sprite.disparity, span))


def _hollows(disparity: DisparityImage, span: float) -> Fractions:
    """From 0 to 1: how far each pixel lies behind those round it, as in a fold or under a leaf."""
    own, spread = (disparity > 0).astype(np.float32), 1 + max(disparity.shape) // 20
    depth = reciprocal(disparity)
    total, weight = (cv2.stackBlur(one, (2 * spread + 1,) * 2) for one in (depth, own))
    return np.asarray(((depth - total / weight.clip(1e-3)) / (DEEP * span)).clip(0, 1))


def _unit(vectors: Directions) -> Directions:
    return np.asarray(vectors / np.sqrt(np.einsum('ij,ij->i', vectors, vectors) + 1e-20)[:, None])
