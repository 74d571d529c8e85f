"""Training PBO's inpainting (thesis 3.2.3), with a critic for colour, depth and their pairing."""

from collections.abc import Iterable

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.nets.completion import INPAINT, Pbo
from scene_graph_ros.nets.running import planes
from scene_graph_ros.nets.unet import Critic
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.inpainting import SMOOTH, fill_with
from scene_graph_ros.rendering.ldi.image import ROOM
from scene_graph_ros.rendering.ldi.patches import hole_patch
from scene_graph_ros.research.training.images import ImageTask, Recipe, mean_of, recoloured
from scene_graph_ros.research.training.shots import Shot

SHOTS, HOLES, JUDGED = 4, 4, 3  # in a batch, holes in each, and how many the critics see
ADVERSARIAL = 0.01
FLOORS = 0.03, 0.01  # errors of colour and of level below which a hole counts for less


class InpaintTask(ImageTask):
    model, steps, rate, real_share = INPAINT, 10_000, 1.5e-3, 0.4

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self.net: Pbo = self.started(Pbo, lambda: Pbo(64, 256) if recipe.paper else Pbo())
        width = self.net.settings['width'] * 2 // 3
        self.color, self.depth, self.pair = Critic(4, width), Critic(2, width), Critic(4, width)

    def groups(self) -> list[Iterable[nn.Parameter]]:
        critics = nn.ModuleList([self.color, self.depth, self.pair])
        return [self.net.parameters(), critics.parameters()]

    def losses(self, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        examples: list[Array] = []
        while len(examples) < SHOTS * HOLES:
            shot = Shot.load(self.drawn(rng))
            made = (_example(shot, self.net.side, rng) for _ in range(HOLES))
            examples += [one for one in made if one is not None]
        batch = planes(examples[: SHOTS * HOLES]).to(device)
        given, truth, colored, deep = batch.split([6, 4, 1, 1], dim=1)
        made_up, hole = self.net(given), given[:, 4:5]

        def errors(rgbd: Tensor) -> Tensor:
            color = mean_of((rgbd - truth)[:, :3].square(), colored).add(1e-6).sqrt()
            return torch.stack([color, mean_of((rgbd - truth)[:, 3:].abs(), deep)], dim=1)

        floors = batch.new_tensor(FLOORS)
        color, depth = ((errors(made_up) + floors) / (errors(given[:, :4]) + floors)).mean(dim=0)
        real = truth[:JUDGED]
        fake = real + (made_up - truth)[:JUDGED] * torch.cat([colored] * 3 + [deep], 1)[:JUDGED]
        pair = torch.stack([real, fake])
        holes = hole[:JUDGED].expand(2, -1, -1, -1, -1)
        verdicts = [
            self.color.losses(*torch.cat([pair[:, :, :3], holes], dim=2)),
            self.depth.losses(*torch.cat([pair[:, :, 3:], holes], dim=2)),
            self.pair.losses(*pair),
        ]
        fooling, judging = (torch.stack(side).sum() for side in zip(*verdicts, strict=True))
        loss = color + depth + ADVERSARIAL * fooling
        return {'loss': loss, 'critics': judging, 'colour': color, 'depth': depth}


def _example(shot: Shot, side: int, rng: np.random.Generator) -> Array | None:
    """What is given, the true RGB-D, and where its colour and its depth count."""
    color, depth, kind = shot.colors[0], shot.depths[0], rng.random()
    objects, front = shot.ids[0] != ROOM, reciprocal(shot.measured)
    if kind < 0.25 and objects.any():  # what is really behind one object, or behind all of them
        own = objects if kind < 0.08 else shot.ids[0] == rng.choice(shot.ids[0][objects])
        behind = shot.whole() if kind < 0.08 else (shot.colors[1], shot.depths[1])
        color, depth = np.where(own[..., None], behind[0], color), np.where(own, behind[1], depth)
        hole = cv2.dilate(own.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
        valid = hole & ~(own & (depth == 0))
    else:
        valid = hole = _blob(objects, rng)
        front[hole] = 0
    if valid.sum() < 30 or (front * ~hole > 0).mean() < 0.03:
        return None
    color = recoloured(color, rng)
    prior = fill_with(SMOOTH, color * ~hole[..., None], front, hole)
    patch, given = hole_patch(*prior, hole, side)
    truth, colored = patch.rgbd(color, reciprocal(depth)), patch.mask(valid)
    deep = colored * (patch.mask(depth == 0) == 0)
    example = np.dstack([given, truth, colored * (patch.mask(hole & ~valid) == 0), deep])
    return example[:, :: rng.choice([-1, 1])]


def _blob(objects: Array, rng: np.random.Generator) -> Array:
    """A block or a rounded shape, more often on an object than on a bare wall."""
    places = np.argwhere(objects[::4, ::4] | (rng.random(objects[::4, ::4].shape) < 0.15))
    middle, radii = 4 * np.flip(rng.choice(places)), rng.uniform(7, 26) * rng.lognormal(0, 0.3, 2)
    angles = np.sort(rng.uniform(0, 2 * np.pi, rng.choice([5, 8, 24])))
    outline = middle + radii * np.column_stack([np.cos(angles), np.sin(angles)])
    return cv2.fillPoly(np.zeros(objects.shape, np.uint8), [outline.astype(np.int32)], (1,)) > 0
