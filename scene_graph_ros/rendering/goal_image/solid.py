"""The goal image of a frame with depth: things removed, and then drawn at their goal poses."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from scene_graph_ros.catalogue.models import Mesh, closest_model, load_mesh, snug
from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import (
    Colors,
    DisparityImage,
    Indices,
    Points,
    thin,
)
from scene_graph_ros.geometry.box import BOX_FACES, Box
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.masks import Window
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.geometry.triangles import sample_faces
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.palette import color_of
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.planning.goal import Goal
from scene_graph_ros.planning.meshes import meshes_of
from scene_graph_ros.rendering.arrays import RgbaImage
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.goal_image import light, sprites
from scene_graph_ros.rendering.goal_image.moving import MovedThing
from scene_graph_ros.rendering.goal_image.registration import FOOT, registered, rise_to_ground
from scene_graph_ros.rendering.goal_image.sight import Alteration, OutOfView, changes_of, unseen
from scene_graph_ros.rendering.keyframes import KeptFrame
from scene_graph_ros.rendering.ldi.repair import repaired
from scene_graph_ros.rendering.removal.masking import outliner
from scene_graph_ros.rendering.removal.remover import remove
from scene_graph_ros.rendering.removal.seeds import OWN, Seeds, things_of_nodes
from scene_graph_ros.sensors.frame import Frame

SLACK = 0.04  # metres; a thing must not sink into what it rests on, where depth is noisy
WHOLE = 0.7  # with a smaller share of a moved thing in view, parts of it are missing
FRAGMENT = 0.55  # and with a smaller share than this, it cannot be recognised
SUPPORT = 0.8  # metres round a place, within which its support's usual brightness is measured
RESTING = 'standing on', 'lying on'
SHADOW_PIXELS = 12_000  # shadows are soft, so they are worked out on no more


class SolidScene:
    """A posed frame while it is being changed. `color` is float RGB."""

    def __init__(
        self, frame: Frame, goal: Goal, config: Config, pictures: dict[str, RgbaImage]
    ) -> None:
        assert frame.color is not None and frame.world_T_camera is not None
        self._frame, self._goal, self._config, self._pictures = frame, goal, config, pictures
        # Other frames have drifted with this one, so only new places use the registered pose.
        drawn = any(change.new for change in changes_of(goal))
        target = registered(frame, goal.before) if drawn else frame
        self._world_T_camera = np.asarray(target.world_T_camera)
        self._camera_T_world = invert(self._world_T_camera)
        self._light = light.Light.of(frame.color)
        self.color = frame.color.astype(np.float32)
        self.disparity = repaired(frame.color, frame.depth, frame.camera.fx)
        self._filled = np.zeros(frame.depth.shape, bool)
        self._rises: dict[int, float] = {}  # by which each node that was drawn has been settled
        self.notes: list[str] = []

    def change(self, views: Sequence[KeptFrame]) -> None:
        """Take away all that goes or moves, and then draw each thing in its new place."""
        frame, before, changes = self._frame, self._goal.before, list(changes_of(self._goal))
        if missed := unseen(frame, changes, bool(views)):
            raise OutOfView(missed)
        if not changes:
            self.notes.append('the edits already hold, so nothing changes')
        things = things_of_nodes(frame, before, [old for old, _ in changes if old])
        needed = [one.old for one in changes if one.old and not (one.is_move and views)]
        if missed := [node for node in needed if node.id not in things]:
            raise OutOfView(missed)
        bare = self._remove(things, views)
        changes = [one for one in changes if not (one.is_move and one.old and one.old.id in bare)]
        for change, *carried in _moving_together(changes, before):
            assert change.new
            node = self._settled(change.new)
            if change.is_move:
                nodes = [old for old, _ in (change, *carried) if old]
                sprite, surface = self._moved(nodes, node, node.id in things, views)
            else:
                sprite, surface = self._made(node)
            if sprite:
                gain = self._lit_share(node.solid)
                # A thing's own pixels have some shade already.
                gain = math.sqrt(gain / light.BRIGHTEST) if change.is_move else gain
                sprite = sprite._replace(color=sprite.color * gain)
            self._shade(node.solid, surface)
            if sprite is None or not self._drawn(sprite, node.solid):
                self.notes.append(f'the new place of {node.label} {node.id} is out of view')

    def _remove(self, things: dict[int, Seeds], views: Sequence[KeptFrame]) -> list[int]:
        """Take things out of the image. Returns the ids of those that are only a bare surface."""
        if not things:
            return []
        color, outline = np.asarray(self._frame.color), outliner(self._config)
        masks = {i: outline(color, self.disparity, seeds.roles) for i, seeds in things.items()}
        removal = remove(self._frame, self.disparity, [*things.values()], [*masks.values()], views)
        self.color, self.disparity = removal.color.astype(np.float32), removal.disparity
        # The old thing's depth may linger where its outline has missed, and must hide nothing.
        self._filled = removal.hole | np.any([s.roles == OWN for s in things.values()], axis=0)
        bare = [self._goal.before.node(i) for i, mask in masks.items() if not mask.any()]
        self.notes += [f'this frame shows a bare surface at {n.label} {n.id}' for n in bare]
        return [node.id for node in bare]

    def _settled(self, node: Node) -> Node:
        """A node raised or lowered onto the level surface that this frame shows round its foot.

        The map's heights are a few centimetres off, and a thing that sinks in is drawn torn.
        """
        box, holder = node.solid, self._goal.graph.supports().get(node.id)
        if holder and holder.object in self._rises:
            rise = self._rises[holder.object]
        else:
            wide = Box(box.center, tuple(np.add(box.size, 2 * FOOT).tolist()), box.yaw)
            found = self._points(wide, self.disparity * ~self._filled, SHADOW_PIXELS)
            rise = (
                rise_to_ground(found[1], box)
                if found and holder and holder.predicate in RESTING
                else 0.0
            )
        self._rises[node.id] = rise
        points = None if node.points is None else np.add(node.points, (0, 0, rise))
        return replace(node, box=box.moved(np.array([0, 0, rise])), points=points)

    def _moved(
        self, nodes: Sequence[Node], goal: Node, shown: bool, views: Sequence[KeptFrame]
    ) -> tuple[sprites.Sprite | None, Points | None]:
        """A thing at its goal with what it carries, and points on it.

        A fragment of it would seem to float, so one that no frame shows well is drawn as a model.
        """
        thing = MovedThing(self._goal.before, nodes, goal.solid, self._frame, self._world_T_camera)
        modelled = len(nodes) == 1 and closest_model(goal.label, goal.solid.size)
        sprite = thing.sprite(shown, views, self._config, FRAGMENT if modelled else 0)
        if modelled and (sprite is None or thing.seen < FRAGMENT):
            self.notes.append(f'no frame shows much of {goal.label} {goal.id}, so a model is drawn')
            mesh = _recolored(self._model(goal), goal.colors)
            return self._of_mesh(mesh, goal.solid)
        if thing.seen < WHOLE:
            self.notes.append(f'no frame shows all of {goal.label} {goal.id}')
        return sprite, goal.points

    def _drawn(self, sprite: sprites.Sprite, box: Box) -> bool:
        """Draw a thing behind what is nearer, but not behind its support or what was filled in."""
        window = sprite.window
        depth = reciprocal(self.disparity)
        points = transform(
            self._world_T_camera, self._frame.camera.unproject(depth)[window].reshape(-1, 3)
        )
        beneath = (points[:, 2] < box.bottom + SLACK) & (self._world_T_camera[2, 3] > box.bottom)
        spared = (beneath | box.contains(points)).reshape(sprite.alpha.shape)
        slack = np.where(spared | self._filled[window], 1e3, SLACK)
        alpha = sprite.draw(self.color, self.disparity, slack)
        self._filled[window] &= alpha < 0.5
        return bool(alpha.any())

    def _points(
        self, box: Box, disparity: DisparityImage, most: float = math.inf
    ) -> tuple[Window, Points] | None:
        """The window round a box, and the (H, W, 3) world points of its pixels, or of fewer."""
        corners = transform(self._camera_T_world, box.corners())
        corners[:, 2] = corners[:, 2].clip(0.1)
        if (found := sprites.framed(corners, self._frame.camera)) is None:
            return None
        window, camera = found
        scale = min(math.sqrt(most / (camera.width * camera.height)), 1)
        size = math.ceil(scale * camera.width), math.ceil(scale * camera.height)
        level = cv2.resize(disparity[window], size, interpolation=cv2.INTER_NEAREST_EXACT)
        return window, transform(
            self._world_T_camera, camera.resized(*size).unproject(reciprocal(level))
        )

    def _lit_share(self, box: Box) -> float:
        """How much of the room's light reaches a place, by the brightness of its support there."""
        wide = Box(
            box.center, (box.size[0] + 2 * SUPPORT, box.size[1] + 2 * SUPPORT, box.size[2]), box.yaw
        )
        if (found := self._points(wide, self.disparity, SHADOW_PIXELS)) is None:
            return 1.0
        window, points = found
        level = abs(points[..., 2] - box.bottom) < SLACK
        colors = resized(self.color[window], *level.shape[::-1])[level]
        return light.lit_share(colors, box.contains(points[level], 2 * SLACK))

    def _shade(self, box: Box, surface: Points | None) -> None:
        """Darken what a thing's shadow falls on. `surface` is points on the thing."""
        if (found := self._points(light.reach_of(box), self.disparity, SHADOW_PIXELS)) is None:
            return
        if surface is None or len(surface) < 20:
            surface = _sampled(box.corners(), BOX_FACES)
        window, points = found
        parts = light.occlusion(box, thin(surface, 4000), self._lamps(box), points.reshape(-1, 3))
        lost = (parts @ (light.SOFT, light.CONTACT) - light.FAINT).clip(0).astype(np.float32)
        kept = cv2.resize(1 - lost.reshape(points.shape[:2]), self.disparity[window].shape[::-1])
        self.color[window] *= kept[..., None]

    def _made(self, node: Node) -> tuple[sprites.Sprite | None, Points | None]:
        """A new object, and points on it."""
        box, camera = node.solid, self._frame.camera
        if (picture := self._pictures.get(plain(node.label))) is None:
            return self._of_mesh(self._model(node), box)
        points = transform(self._camera_T_world, box.center + 0.9 * (box.corners() - box.center))
        if points[:, 2].min() < 0.1:
            return None, None
        pixels = camera.project(points)
        bounds, level = np.append(pixels.min(axis=0), pixels.max(axis=0)), 1 / points[:, 2].min()
        return sprites.of_picture(self._light.matched(picture), bounds, level, camera), node.points

    def _of_mesh(self, mesh: Mesh, box: Box) -> tuple[sprites.Sprite | None, Points]:
        """A model with the shadows that it casts on itself, and points on it."""
        surface = _sampled(mesh.vertices, mesh.faces)
        sprite = sprites.of_model(mesh, self._camera_T_world, self._frame.camera, self._light)
        if sprite is None:
            return None, surface
        disparity = np.zeros_like(self.disparity)
        disparity[sprite.window] = sprite.disparity
        if found := self._points(box, disparity, SHADOW_PIXELS / 4):
            window, points = found
            eye, kept = self._world_T_camera[:3, 3], np.ones_like(disparity)
            lost = light.self_shadow(box, surface, self._lamps(box), points, eye)
            kept[window] -= cv2.resize(lost, kept[window].shape[::-1])
            sprite = sprite._replace(color=sprite.color * kept[sprite.window][..., None])
        return sprite, surface

    def _lamps(self, box: Box) -> Points:
        floor = min(
            (one.box for one in self._goal.before.find('floor') if one.box),
            key=lambda f: math.dist(f.nearest(np.array(box.center)), box.center),
            default=None,
        )
        return light.lamps_over(box, floor)

    def _model(self, node: Node) -> Mesh:
        """A textured model of its class; failing that its generated shape, or a plain block."""
        if model := closest_model(node.label, node.solid.size):
            # What rests on it must meet its top, even if that stretches the model.
            carries = any(edge.object == node.id for edge in self._goal.graph.supports().values())
            return load_mesh(model).filling(node.solid if carries else snug(model, node.solid))
        shape = meshes_of(self._goal.graph.among([node.id]), self._config).get(node.id)
        self.notes.append(f'there is no textured model of {node.label}; give a picture of one')
        return Mesh.painted(*(shape or (node.solid.corners(), BOX_FACES)), color_of(node))


def _moving_together(changes: Sequence[Alteration], graph: SceneGraph) -> list[list[Alteration]]:
    """What comes to a new place, lowest first. A moved thing is followed by what it carries."""
    groups: dict[int, list[Alteration]] = {}
    found, supports = list[list[Alteration]](), graph.supports()
    coming = [(change.new, change) for change in changes if change.new]
    for node, change in sorted(coming, key=lambda pair: pair[0].solid.bottom):
        group = groups.get(supports[node.id].object) if node.id in supports else None
        if not (group and _carries(group[0], change)):
            found.append(group := [])
        group.append(change)
        groups[node.id] = group
    return found


def _carries(holder: Alteration, change: Alteration) -> bool:
    if not (holder.old and holder.new and change.old and change.new):
        return False
    place = holder.new.solid.placed(holder.old.solid.local(np.array(change.old.solid.center)))
    return holder.is_move and change.is_move and math.dist(place, change.new.solid.center) < 0.02


def _recolored(mesh: Mesh, colors: Colors | None) -> Mesh:
    """With each material's mean moved most of the way to the usual one of these colours."""
    if colors is None or not len(colors):
        return mesh
    usual = np.median(colors, axis=0) + 20  # or a black thing would have no shading
    textures = [one + 0.8 * (usual - one.mean(axis=(0, 1))) for one in mesh.textures]
    return replace(mesh, textures=[one.clip(0, 255) for one in textures])


def _sampled(vertices: Points, faces: Indices) -> Points:
    return sample_faces(vertices, faces, 3000)[0]
