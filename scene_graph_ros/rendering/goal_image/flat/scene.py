"""The goal image of a frame with colour alone: SIMSG, held to the edits by predicted depth."""

import math
from dataclasses import replace
from functools import cached_property, lru_cache

import cv2
import numpy as np
import torch

from scene_graph_ros.catalogue.models import closest_model, load_mesh, snug
from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import (
    ColorImage,
    Mask,
    Probabilities,
)
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.camera import Camera, resized
from scene_graph_ros.geometry.masks import around
from scene_graph_ros.geometry.poses import invert
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.palette import color_of
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.nets.graph_to_3d import Batch
from scene_graph_ros.nets.running import planes, trained
from scene_graph_ros.nets.simsg import MODEL, SURROUNDINGS, Nodes, Simsg, cropped, decoded
from scene_graph_ros.nets.tables import Table
from scene_graph_ros.planning.edits import Edit
from scene_graph_ros.planning.sizes import usual_size
from scene_graph_ros.planning.solver.newcomers import LEAST_SCALE
from scene_graph_ros.rendering.arrays import ImageBox, RgbaImage
from scene_graph_ros.rendering.goal_image import models, sprites
from scene_graph_ros.rendering.goal_image.flat.graph import FLOOR, WALL, box_of, edited
from scene_graph_ros.rendering.goal_image.flat.placing import Ground, Sized
from scene_graph_ros.rendering.goal_image.flat.seeds import UNSURE, seeds_in_image
from scene_graph_ros.rendering.goal_image.light import Light
from scene_graph_ros.rendering.goal_image.optics import Optics
from scene_graph_ros.rendering.goal_image.sprites import Sprite
from scene_graph_ros.rendering.image_key import ImageKey
from scene_graph_ros.rendering.prediction import Prediction, predict
from scene_graph_ros.rendering.removal.outlines.masking import outliner
from scene_graph_ros.rendering.removal.parts import core
from scene_graph_ros.rendering.removal.remover import remove
from scene_graph_ros.rendering.removal.seeds import OWN
from scene_graph_ros.sensors.frame import Frame

SETBACK = 0.5  # of a thing's width, from the front of its base to its middle
FRINGE = 2  # pixels
SHADE = 0.25  # the share of the light that is lost right under a thing
SLACK = 0.25  # of the distance, since predicted depth is rough


@lru_cache(1)  # so that further edits of one photo are quick
def _predicted(photo: ImageKey, camera: Camera, config: Config) -> Prediction:
    return predict(Frame(color=photo.pixels, camera=camera), config)


class FlatScene:
    """A colour image while it is being changed. `color` is float RGB, and `graph` the goal."""

    def __init__(
        self, frame: Frame, graph: SceneGraph, config: Config, pictures: dict[str, RgbaImage]
    ) -> None:
        assert frame.color is not None
        self._seen, self._before, self._config, self._pictures = (
            frame.color,
            graph,
            config,
            pictures,
        )
        self._run = trained(MODEL, Simsg, config.images.weights, config.compute.device)
        photo = ImageKey(self._seen)
        depth, self._foreground, self._features = _predicted(photo, frame.camera, config)
        frame = replace(frame, depth=depth, measured=False, world_T_camera=None)
        self._frame = replace(frame, world_T_camera=Ground(frame, self._foreground).level_T_camera)
        self._size = np.array(frame.depth.shape[::-1] * 2)
        self.color, self.disparity, self.graph = self._seen.astype(np.float32), 1 / depth, graph
        self.notes: list[str] = []
        self._chances = self._read(graph, set(), set()).masks.sigmoid().numpy()

    @cached_property
    def _optics(self) -> Optics:
        return Optics.of(self._seen)

    def change(self, edits: list[Edit]) -> None:
        self.graph, loose, fresh = edited(self._before, edits)
        supports, there = self._before.supports(), {node.id for node in self.graph.nodes}
        riders = {
            i: e.object for i, e in supports.items() if e.object in loose and i in there - loose
        }
        gone = [
            n for n in self._before.nodes if n.id not in there or n.id in {*loose, *fresh, *riders}
        ]
        cut = self._remove(gone)
        nodes = self._read(self.graph, loose, fresh)
        staying = [n for n in self._before.nodes[2:] if n.id not in cut]
        ground = Ground(replace(self._frame, depth=1 / self.disparity), self._foreground)
        for node in staying:
            ground.put(node, self._likely(node) > 0.5)
        for i in (i for i in cut if supports[i].object in (FLOOR, WALL)):
            ground.free(cut[i])
        order = dict.fromkeys(e.subject for e in edits if e.subject in loose | fresh)
        for i in (
            i for first in order for i in (first, *(r for r in riders if riders[r] == first))
        ):
            row, node = [n.id for n in self.graph.nodes].index(i), self.graph.node(i)
            proposed = decoded(nodes.boxes)[row].numpy()
            if i in riders:
                holders = (box_of(g.node(riders[i])) for g in (self._before, self.graph))
                box = _carried(box_of(node), *holders)
            elif i in loose:
                sized = _usual(node, ground) if i in fresh else ground.resized(box_of(node))
                box = ground.place(node, sized, proposed, self.graph, edits)
            else:  # a replacement stands where the old thing stood
                box = box_of(node)
            if i in fresh:
                sprite, textured = self._made(
                    node, box, None if i in loose else cut[i], ground, nodes.masks[row]
                )
                sprite = sprite and sprite.through(self._optics, self.disparity.shape)
            else:
                sprite, textured = self._moved(cut[i], box_of(node), box, ground), True
            if sprite and i not in riders and self.graph.supports()[i].object != WALL:
                _shade_under(self.color, self._bounds(sprite) * self._size)
            mask = self._paint(sprite, textured, 1 / ground.disparity_at(box), nodes.layouts[row])
            box = self._bounds(sprite) if sprite and i in fresh - loose else box
            ground.put(self._placed(node, box), mask)

    def _read(self, graph: SceneGraph, loose: set[int], fresh: set[int]) -> Nodes:
        """The graph network, with the boxes of some nodes masked, and the looks of some."""
        boxes = torch.from_numpy(np.array([box_of(node) for node in graph.nodes]))
        kept = torch.tensor([[n.id not in loose, n.id not in fresh] for n in graph.nodes]).float()
        kept[:2], net = 0, self._run.net
        table = Batch.of(Table.of(graph, net.classes))
        return self._run(net, table, boxes, cropped(self._features, boxes), kept)

    def _likely(self, node: Node) -> Probabilities:
        """The chance that each pixel is of this node."""
        chances = np.zeros(self.disparity.shape, np.float32)
        left, top, right, bottom = np.rint(box_of(node) * self._size).astype(int)
        if (own := chances[top:bottom, left:right]).size:
            own[:] = cv2.resize(
                self._chances[self._before.nodes.index(node)], own.shape[::-1]
            ).clip(UNSURE)
        return chances

    def _remove(self, nodes: list[Node]) -> dict[int, Mask]:
        """Take these out of the image, and return the mask of each."""
        if not nodes:
            return {}
        chances = {node.id: self._likely(node) for node in self._before.nodes[2:]}
        things = [seeds_in_image(node, self._before, chances, self._seen) for node in nodes]
        outline = outliner(self._config)
        masks = [outline(self._seen, self.disparity, seeds).whole for seeds in things]
        # A small thing may seem flush with its wall in predicted depth, but the detector saw it.
        masks = [m if m.any() else s.roles == OWN for m, s in zip(masks, things, strict=True)]
        removal = remove(self._frame, self.disparity, things, masks, self._config)
        filled = np.where(removal.disparity > 0, removal.disparity, self.disparity)
        self.color, self.disparity = removal.color.astype(np.float32), filled
        return {node.id: mask for node, mask in zip(nodes, masks, strict=True)}

    def _moved(self, mask: Mask, old: ImageBox, new: ImageBox, ground: Ground) -> Sprite | None:
        """A thing's own pixels as a card, which is turned so that it stays upright."""
        camera = self._frame.camera
        start, end = ground.facing(ground.stance(mask)[0]), ground.facing(ground.foot_of(new))
        start[:3, 3] *= end[2, 3] / start[2, 3] * (new[2] - new[0]) / (old[2] - old[0])
        card = np.full(mask.shape, 1 / start[2, 3], np.float32)
        # An outline for removal errs outwards, and would bring a fringe of the old background.
        color, mask = self._seen.astype(np.float32), core(mask, FRINGE)
        return sprites.of_surface(color, card, mask, camera, end @ invert(start), camera)

    def _standing(self, rgba: RgbaImage, box: ImageBox, ground: Ground) -> Sprite | None:
        level = ground.disparity_at(box)
        return sprites.of_picture(rgba, box * self._size, level, self._frame.camera)

    def _made(
        self, node: Node, box: ImageBox, replaced: Mask | None, ground: Ground, logits: torch.Tensor
    ) -> tuple[Sprite | None, bool]:
        """A new object, and whether it has a texture rather than just SIMSG's shape.

        `box` is its own, or else that of the thing that it has `replaced`.
        """
        light, size = Light.of(self._seen), np.array(_size_of(node))
        foot, width = (
            (ground.foot_of(box), max(size[:2])) if replaced is None else ground.stance(replaced)
        )
        scale = (
            1
            if replaced is None or node.extra.get('size')
            else np.clip(width / max(size[:2]), LEAST_SCALE, 1)
        )
        size, picture = size * scale, self._pictures.get(plain(node.label))
        if picture is None and (model := closest_model(node.label, tuple(size))):
            x, y = foot[:2] * (1 + SETBACK * width / np.hypot(*foot[:2]).clip(0.1))
            yaw = math.pi / 2 * round(math.atan2(-y, -x) / (math.pi / 2))  # square to the walls
            solid = Box((x, y, foot[2] + size[2] / 2), tuple(size), yaw)
            mesh, view = load_mesh(model).filling(snug(model, solid)), invert(ground.level_T_camera)
            return models.rendered(node, mesh, view, self._frame.camera, light), True
        sides = scale * _usual(node, ground)(np.array([ground.disparity_at(box)]))[0]
        foot = np.array([box[0::2].mean(), box[3]])
        box = np.append(foot - sides * (0.5, 1), foot + sides * (0.5, 0))
        if picture is not None:
            return self._standing(light.matched(picture), box, ground), True
        self.notes.append(f'there is no textured model of {node.label}; give a picture of one')
        shape = cv2.resize(
            logits.numpy(), np.rint(sides * self._size[:2]).clip(2).astype(int).tolist()
        )
        rgba = np.full((*shape.shape, 4), (*color_of(node), 0), np.uint8)
        rgba[shape >= min(0, np.median(shape)), 3] = 255
        return self._standing(rgba, box, ground), False

    def _bounds(self, sprite: Sprite) -> ImageBox:
        x, y, width, height = cv2.boundingRect((sprite.alpha > 0.5).view(np.uint8))
        x, y = x + sprite.window[1].start, y + sprite.window[0].start
        return np.array([x, y, x + width, y + height]) / self._size

    def _paint(
        self, sprite: Sprite | None, textured: bool, distance: float, layout: torch.Tensor
    ) -> Mask:
        """Paste it and return its mask. The decoder paints a shape that has no texture."""
        mask = np.zeros(self.disparity.shape, np.float32)
        if sprite:
            mask[sprite.window] = sprite.draw(self.color, self.disparity, SLACK * distance)
        if mask.any() and not textured:
            window, side = around(mask > 0, SURROUNDINGS, 8), self._run.net.side
            color, alpha = self.color[window] / 255, mask[window][..., None]
            given = planes([resized(np.dstack([color, alpha]), side, side)])
            given = torch.cat([given, torch.zeros_like(given[:, 3:])], dim=1)
            gain, offset = (
                cv2.resize(part[0].permute(1, 2, 0).numpy(), color.shape[1::-1])
                for part in self._run(self._run.net.decode, given, layout[None])
            )
            shadow = cv2.GaussianBlur(gain.mean(axis=2).clip(max=1), (0, 0), max(alpha.shape) / 50)
            gain = alpha * gain + (1 - alpha) * shadow[..., None]  # round it, light is only lost
            v, u = (np.clip(6 - 6 * abs(np.linspace(-1, 1, n)), 0, 1) for n in color.shape[:2])
            fade = np.maximum((v[:, None] * u)[..., None], alpha)
            self.color[window] += 255 * fade * (color * (gain - 1) + offset)
        return mask > 0.5

    def _placed(self, node: Node, box: ImageBox) -> Node:
        node = replace(node, extra={'image_box': tuple(box.tolist())})
        nodes = [node if other.id == node.id else other for other in self.graph.nodes]
        self.graph = replace(self.graph, nodes=nodes)
        return node


def _shade_under(color: ColorImage, bounds: ImageBox) -> None:
    """Darken a soft ellipse round a thing's base, or it would seem to float."""
    width = max(min(bounds[2:] - bounds[:2]), 1)
    v, u = np.ogrid[: color.shape[0], : color.shape[1]]
    apart = np.hypot(u - bounds[0::2].mean(), 2 * (v - bounds[3] + 0.15 * width)) / width
    color *= 1 - SHADE * (1 - apart / 0.9).clip(0)[..., None]


def _usual(node: Node, ground: Ground) -> Sized:
    """Seen from a little above, a thing also shows some of its top."""
    size = _size_of(node)
    return ground.of_size(max(size[:2]), size[2] + 0.3 * min(size[:2]))


def _size_of(node: Node) -> tuple[float, float, float]:
    return node.extra.get('size') or usual_size(node.kind)


def _carried(box: ImageBox, old: ImageBox, new: ImageBox) -> ImageBox:
    scale = np.tile((new[2:] - new[:2]) / (old[2:] - old[:2]), 2)
    return np.asarray((box - np.tile(old[:2], 2)) * scale + np.tile(new[:2], 2))
