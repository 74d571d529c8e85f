"""The shapes of objects that no camera saw: catalogue models, or generated ones.

Only generated shapes load torch.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from scene_graph_ros.catalogue.models import all_models, closest_model, load_mesh, surface_points
from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import Embeddings
from scene_graph_ros.graph.formats.gltf import Meshes
from scene_graph_ros.graph.model import Node, SceneGraph

if TYPE_CHECKING:
    from scene_graph_ros.planning.shapes import Shapes


def with_shape(node: Node, config: Config, code: Embeddings | None = None) -> Node:
    """The node with a shape that fills its box, and points on it. With none known it stays a box.

    `code` is the generated shape that Graph-to-3D proposed for it.
    """
    box = node.solid
    if config.goal.shapes == 'catalogue' and (model := closest_model(node.label, box.size)):
        points, shape = surface_points(model), dict[str, object](model=model)
    elif config.goal.shapes == 'generated' or code is not None:
        space = _shape_space(config)
        if not (code := space.like(SceneGraph([node]))[0] if code is None else code).any():
            return node
        points = space.points(code)
        shape = {'space': space.name, 'code': code.astype(float).round(3).tolist()}
    else:
        return node
    extra = {**node.extra, 'shape': shape}
    return replace(node, points=box.placed(points * box.size), colors=None, extra=extra)


def meshes_of(graph: SceneGraph, config: Config) -> Meshes:
    """The vertices and faces of each node that has a shape."""
    meshes = {}
    for node in graph.nodes:
        if node.box is None or not isinstance(shape := node.extra.get('shape'), dict):
            continue
        if isinstance(model := shape.get('model'), str) and model in all_models():
            mesh = load_mesh(model).filling(node.box)
            meshes[node.id] = mesh.vertices, mesh.faces
        elif 'code' in shape and (generated := _shape_space(config).mesh(node)):
            meshes[node.id] = generated
    return meshes


def _shape_space(config: Config) -> 'Shapes':
    from scene_graph_ros.planning.shapes import shapes

    return shapes(config)
