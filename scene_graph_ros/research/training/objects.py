"""Training OMLD (thesis 3.3): object completion, the layout, and their re-composition."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, max_pool2d, relu

from scene_graph_ros.geometry.arrays import Raster
from scene_graph_ros.graph.vocabulary import UNNAMED, kinds
from scene_graph_ros.nets.completion import OBJECTS, Omld
from scene_graph_ros.nets.running import planes
from scene_graph_ros.nets.tables import class_rows
from scene_graph_ros.nets.unet import Critic
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.ldi.image import ROOM
from scene_graph_ros.rendering.ldi.instances import find_instances
from scene_graph_ros.rendering.ldi.patches import object_patch, room_patch
from scene_graph_ros.rendering.ldi.repair import repaired
from scene_graph_ros.rendering.ldi.sheets import Canvas, empty_room
from scene_graph_ros.research.training.graphs import classes_of
from scene_graph_ros.research.training.images import ImageTask, Recipe, mean_of
from scene_graph_ros.research.training.shots import Shot

ROOMS, THINGS, JUDGED = 5, 16, 2
VISIBLE, HIDDEN, ELSEWHERE = 0.7, 1.5, 0.2  # the relevance map of equation 3.11
ADVERSARIAL, PERCEPTUAL = 0.005, 0.1
EDGES = 'resnet18.a1_in1k'  # its first block stands in for VGG-16's
NAMELESS = 0.3  # the share of objects that come without their class


class ObjectsTask(ImageTask):
    model, steps, rate, real_share = OBJECTS, 6000, 1.5e-3, 0.1

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        size = (64, 128) if recipe.paper else ()
        self.net: Omld = self.started(Omld, lambda: Omld(classes_of(kinds()), *size))
        self.critic = Critic(5, self.net.objects.stem.out_channels * 2 // 3)
        encoder = timm.create_model(EDGES, pretrained=True).requires_grad_(False)
        self.edges = nn.Sequential(*list(encoder.children())[:3])
        self._examples = lru_cache(3000)(self._examples_of)

    def groups(self) -> list[Iterable[nn.Parameter]]:
        return [self.net.parameters(), self.critic.parameters()]

    def losses(self, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        rooms, things = [], list[tuple[str, Raster]]()
        for _ in range(10 * THINGS):
            room, own = self._examples(self.drawn(rng))
            rooms.append(_varied(room, (0, 4, 9), rng))
            things += [own[i] for i in rng.permutation(len(own))[:3]]
            if len(rooms) >= ROOMS and len(things) >= THINGS:
                break
        layout, fooling, judging = self._layout(planes(rooms[:ROOMS]).to(device))
        figures = {'layout': layout}
        if things := things[:THINGS]:
            labels = [UNNAMED if rng.random() < NAMELESS else label for label, _ in things]
            classes = torch.from_numpy(class_rows(labels, self.net.classes)).to(device)
            patches = planes([_varied(image, (0, 4, 11), rng) for _, image in things])
            figures |= self._completion(patches.to(device), classes)
        loss = torch.stack(list(figures.values())).sum() + ADVERSARIAL * fooling
        return {'loss': loss, 'critic': judging, **figures}

    def _layout(self, batch: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Equation 3.13, and the two sides of its adversarial term."""
        given, truth, valid = batch.split([9, 4, 1], dim=1)
        made = truth + (self.net.empty(given) - truth) * valid
        loss = 4 * mean_of((made - truth).abs(), valid).mean()
        ours, theirs = (self.edges.eval()(rgbd[:JUDGED, :3]).float() for rgbd in (made, truth))
        pair = (torch.cat([rgbd, valid], dim=1)[:JUDGED] for rgbd in (truth, made))
        return loss + PERCEPTUAL * (ours - theirs).abs().mean(), *self.critic.losses(*pair)

    def _completion(self, batch: Tensor, classes: Tensor) -> dict[str, Tensor]:
        given, truth, alpha, solid, known = batch.split([11, 4, 1, 1, 1], dim=1)
        rgbd, logits = self.net.complete(given, classes)
        own = given[:, 8:9]
        others = given[:, 9:10]
        near, hidden = max_pool2d(own, 9, 1, 4).ceil(), relu(alpha - own)
        relevance = torch.lerp(
            ELSEWHERE + (VISIBLE - ELSEWHERE) * near, hidden * 0 + HIDDEN, hidden
        )
        outline = binary_cross_entropy_with_logits(logits, alpha, reduction='none')
        # Pooled with what was seen, a layer may win only where its object is in view.
        before = relu(rgbd[:, 3:] - given[:, 7:8]) * logits.detach().sigmoid()
        weights = rgbd.new_tensor([1, 1, 1, 4])[:, None, None]
        return {
            'alpha': mean_of(
                outline, known * (others + 0.05) * relevance.clamp(min=VISIBLE)
            ).mean(),
            'objects': 2
            * mean_of((rgbd - truth).abs() * weights, solid * (hidden + 0.1 * own)).mean(),
            'recomposition': mean_of(before, others).mean(),
        }

    def _examples_of(self, file: Path) -> tuple[Raster, list[tuple[str, Raster]]]:
        """What is given and then the truth: of the room, and of each object that others border."""
        shot = Shot.load(file)
        frame, color, ids = shot.frame(), shot.colors[0], shot.ids[0]
        front = repaired(color, shot.measured, shot.camera.fx)
        canvas = Canvas.of(color, front, shot.camera)
        instances, inner = find_instances(frame, canvas, None), canvas.inner
        covered = instances.ids != ROOM
        prior = empty_room(canvas, covered | (canvas.disparity == 0), instances.planes)
        seen, own = (canvas.color[inner], canvas.disparity[inner]), covered[inner]
        bare = prior.texels[inner][..., :3].copy(), np.where(own, prior.disparity[inner], seen[1])
        patch, given = room_patch(seen, bare, own, self.net.room_size)
        empty, depth = shot.whole()
        valid = given[..., 8] * (patch.mask(depth == 0) == 0)
        room = np.dstack([given, patch.rgbd(empty, reciprocal(depth)), valid]).astype(np.float16)
        things = []
        for i, label in instances.labels.items():
            whole, far = shot.whole(i)
            made = object_patch(color, front, ids == i, ids, shot.camera.fx, self.net.side)
            if made and (ids == i).sum() > 60 and made[1][..., 9].mean() > 0.03:
                (patch, given), alpha = made, made[0].mask(far > 0)
                masks = alpha, alpha > 0.99, patch.mask((far > 0) | (depth > 0))
                image = np.dstack([given, patch.rgbd(whole, reciprocal(far)), *masks])
                things.append((label, image.astype(np.float16)))
        return room, things


def _varied(image: Raster, colours: tuple[int, ...], rng: np.random.Generator) -> Raster:
    """Maybe mirrored, and with the channels of each RGB that starts at `colours` reordered."""
    order, shuffled = np.arange(image.shape[2]), rng.permutation(3)
    for start in colours:
        order[start : start + 3] = start + shuffled
    return image[:, :: rng.choice([-1, 1]), order]
