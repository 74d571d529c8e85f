"""The goal image of a frame with depth: things removed, and then drawn at their goal poses."""

import math
from collections.abc import Sequence

import numpy as np

from scene_graph_ros.catalogue.models import Mesh
from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import Mask, Points
from scene_graph_ros.geometry.box import BOX_FACES, Box
from scene_graph_ros.geometry.masks import grown
from scene_graph_ros.geometry.poses import invert, transform
from scene_graph_ros.geometry.triangles import sample_faces
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.palette import color_of
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.planning.goal import Goal
from scene_graph_ros.planning.meshes import meshes_of
from scene_graph_ros.rendering.arrays import RgbaImage
from scene_graph_ros.rendering.goal_image import models, shadows, sprites
from scene_graph_ros.rendering.goal_image.composite import Composite
from scene_graph_ros.rendering.goal_image.grouping import barely_moves, moving_together
from scene_graph_ros.rendering.goal_image.light import BRIGHTEST
from scene_graph_ros.rendering.goal_image.moving import MovedThing
from scene_graph_ros.rendering.goal_image.registration import rise_to_ground
from scene_graph_ros.rendering.goal_image.sprites import Sprite
from scene_graph_ros.rendering.goal_image.study import study_of
from scene_graph_ros.rendering.keyframes import KeptFrame
from scene_graph_ros.rendering.removal.blemishes import MISSED, blemishes
from scene_graph_ros.rendering.removal.outlines.masking import Outline
from scene_graph_ros.rendering.removal.remover import Removal
from scene_graph_ros.rendering.removal.seeds import seeded
from scene_graph_ros.rendering.sight import Alteration, OutOfView, changes_of, unseen
from scene_graph_ros.sensors.frame import Frame

WHOLE = 0.75  # with a smaller share of a moved thing in view, parts of it are missing
CLEAR = 5  # pixels from a drawn thing, out to which its own edge shows
STAND_IN = 10.0  # the blemishes that a model counts for, in place of a moved thing
AFLOAT = 10.0  # and that a thing counts for if the frame shows no support under it
RESTING = 'standing on', 'lying on'


class SolidScene:
    """A posed frame while it is being changed."""

    def __init__(
        self, frame: Frame, goal: Goal, config: Config, pictures: dict[str, RgbaImage]
    ) -> None:
        self._frame, self._goal, self._config, self._pictures = frame, goal, config, pictures
        self._study = study_of(frame, goal.before, config)
        self._rises: dict[int, float] = {}  # by which each node that was drawn has been settled
        self._shown: dict[int, bool] = {}  # false where the frame has a bare surface for a node
        self._waiting: list[list[Alteration]] = []  # still to be drawn, each with what it carries
        self._under_kept = set[int]()  # they must meet a load that keeps its pixels
        self.notes: list[str] = []
        self.blemishes = 0.0

    def changed(self, views: Sequence[KeptFrame]) -> Composite:
        """Take away all that goes or moves, and then draw each thing in its new place."""
        frame, before, changes = self._frame, self._goal.before, list(changes_of(self._goal))
        if not changes:
            self.notes.append('the edits already hold, so nothing changes')
        slight = [one.old for one in changes if one.old and barely_moves(one)]
        self.notes += [f'{n.label} {n.id} barely moves, so it is left as it is' for n in slight]
        changes = [one for one in changes if not barely_moves(one)]
        if missed := unseen(frame, changes, bool(views)):
            raise OutOfView(missed)
        things = self._study.outlines([old for old, _ in changes if old])
        needed = [one.old for one in changes if one.old and not (one.is_move and views)]
        if missed := [node for node in needed if node.id not in things]:
            raise OutOfView(missed)
        # Other frames have drifted with this one, so only new places use the registered pose.
        target = self._study.registered if any(new for _, new in changes) else frame
        self._shown = {i: bool(one.whole.any()) for i, one in things.items()}
        (color, disparity, hole), own = self._without([*things.values()], views)
        # The old thing's depth may linger where its outline has missed, and must hide nothing.
        image = Composite(target, self._study.light, color, disparity, hole | own)
        redrawn, supports = {new.id for _, new in changes if new}, self._goal.graph.supports()
        self._under_kept = {edge.object for i, edge in supports.items() if i not in redrawn}
        self._waiting = moving_together(changes, before)
        while self._waiting:
            self._draw(image, self._waiting.pop(0), views)
        self.blemishes += blemishes(image.color, hole & ~grown(image.covered, CLEAR), own)
        bare = [before.node(i) for i, shown in self._shown.items() if not shown]
        self.blemishes += MISSED * len(bare)
        self.notes += [f'this frame shows a bare surface at {n.label} {n.id}' for n in bare]
        return image

    def _without(
        self, things: Sequence[Outline], views: Sequence[KeptFrame]
    ) -> tuple[Removal, Mask]:
        """The frame without these things, and the pixels that the map gives them."""
        study = self._study
        if things:
            return study.without(things, views), seeded([one.seeds for one in things])
        nothing = np.zeros(study.disparity.shape, bool)
        return Removal(study.color, study.disparity, nothing), nothing

    def _draw(
        self, image: Composite, group: Sequence[Alteration], views: Sequence[KeptFrame]
    ) -> None:
        """A thing in its new place, with what it carries."""
        assert group[0].new
        holder = self._goal.graph.supports().get(group[0].new.id)
        resting = holder is not None and holder.predicate in RESTING
        node = self._settled(image, group[0].new, holder.object if holder else None, resting)
        gain, box = image.lit_share(node.solid), node.solid
        self.blemishes += AFLOAT * image.afloat(box) if resting else 0
        if not group[0].is_move:
            sprite, surface = self._made(image, node)
            gain = min(gain, image.dimness(box))
        elif drawn := self._moved(image, group, node, views):
            sprite, surface = drawn
            gain = math.sqrt(gain / BRIGHTEST)  # its own colours have some shade already
        else:
            return
        if surface is None or len(surface) < 20:
            surface = sample_faces(box.corners(), BOX_FACES, 3000)[0]
        image.shade(box, surface, self._lamps(box))
        if sprite is None or not image.stand(sprite.dimmed(gain), box, resting):
            self.blemishes += MISSED
            self.notes.append(f'the new place of {node.label} {node.id} is out of view')

    def _settled(self, image: Composite, node: Node, holder: int | None, resting: bool) -> Node:
        """A node raised or lowered onto the level surface that this frame shows round its foot.

        The map's heights are a few centimetres off, and a thing that sinks in is drawn torn.
        """
        if holder in self._rises:
            rise = self._rises[holder]
        elif resting and node.id not in self._under_kept:
            rise = rise_to_ground(image.frame, image.measured(), node.solid)
        else:
            rise = 0.0
        self._rises[node.id] = rise
        return node.at(node.solid.moved(np.array([0, 0, rise])))

    def _moved(
        self, image: Composite, group: Sequence[Alteration], goal: Node, views: Sequence[KeptFrame]
    ) -> tuple[Sprite | None, Points | None] | None:
        """A thing at its goal, and points on it. None if its node is only a patch of a surface.

        A fragment of a thing would seem to float, so one that no frame shows well is a model.
        """
        nodes = [old for old, _ in group if old]
        thing = MovedThing(self._study, nodes, goal.solid)
        model = models.model_of(goal, self._goal.graph)
        shown, name = self._shown.get(goal.id), f'{goal.label} {goal.id}'
        least = WHOLE if model and len(nodes) == 1 else 0
        if cut := thing.cut_out(bool(shown), views, least):
            self.notes += [f'no frame shows all of {name}'] * (cut.seen < WHOLE)
            self._shown.pop(goal.id, None)  # another view shows it, so it is no bare surface
            return thing.sprite(cut), goal.points
        self._waiting[:0] = [[load] for load in group[1:]]
        if shown is False:
            return None
        self.blemishes += STAND_IN
        self.notes.append(f'no frame shows {name} well, so a model is drawn')
        return self._of_mesh(
            image, goal, models.recolored(model or self._shape(goal), goal.colors, image.light)
        )

    def _made(self, image: Composite, node: Node) -> tuple[Sprite | None, Points | None]:
        """A new object, and points on it."""
        box, camera = node.solid, self._frame.camera
        if (picture := self._pictures.get(plain(node.label))) is None:
            if (model := models.model_of(node, self._goal.graph)) is None:
                self.notes.append(
                    f'there is no textured model of {node.label}; give a picture of one'
                )
            return self._of_mesh(image, node, model or self._shape(node))
        corners = box.center + 0.9 * (box.corners() - box.center)
        points = transform(invert(np.asarray(image.frame.world_T_camera)), corners)
        if points[:, 2].min() < 0.1:
            return None, None
        pixels = camera.project(points)
        bounds, level = np.append(pixels.min(axis=0), pixels.max(axis=0)), 1 / points[:, 2].min()
        sprite = sprites.of_picture(image.light.matched(picture), bounds, level, camera)
        return sprite and sprite.through(self._study.optics, self._frame.depth.shape), node.points

    def _of_mesh(self, image: Composite, node: Node, mesh: Mesh) -> tuple[Sprite | None, Points]:
        """A model as this camera would see it, and points on it."""
        surface, view = sample_faces(mesh.vertices, mesh.faces, 3000)[0], image.frame
        camera_T_world = invert(np.asarray(view.world_T_camera))
        if sprite := models.rendered(node, mesh, camera_T_world, view.camera, image.light):
            sprite = image.self_shaded(sprite, node.solid, surface, self._lamps(node.solid))
            sprite = sprite.through(self._study.optics, view.depth.shape)
        return sprite, surface

    def _shape(self, node: Node) -> Mesh:
        """For a class with no model: its generated shape, or a plain block."""
        shape = meshes_of(self._goal.graph.among([node.id]), self._config).get(node.id)
        return Mesh.painted(*(shape or (node.solid.corners(), BOX_FACES)), color_of(node))

    def _lamps(self, box: Box) -> Points:
        floor = min(
            (one.box for one in self._goal.before.find('floor') if one.box),
            key=lambda f: math.dist(f.nearest(np.array(box.center)), box.center),
            default=None,
        )
        return shadows.lamps_over(box, floor)
