"""Training SIMSG by masking and reconstruction (thesis 4.3.2). It needs no pairs of images."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.masks import around
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.vocabulary import kinds
from scene_graph_ros.nets.graph_to_3d import Batch
from scene_graph_ros.nets.running import planes
from scene_graph_ros.nets.simsg import MASK, MODEL, SURROUNDINGS, Simsg, coded, cropped
from scene_graph_ros.nets.tables import Table
from scene_graph_ros.nets.unet import Critic
from scene_graph_ros.perception.detection import Detection
from scene_graph_ros.rendering.filling import HOLE, KNOWN, fill_all
from scene_graph_ros.rendering.goal_image.flat.graph import box_of, graph_of
from scene_graph_ros.research.training.graphs import classes_of
from scene_graph_ros.research.training.images import ImageTask, Recipe, encoded
from scene_graph_ros.research.training.shots import Shot

GRAPHS, JUDGED, MOST = 8, 3, 9
SMALLEST = 60  # pixels
BOX_MASKED, LOOK_MASKED = 0.25, 0.25
ADVERSARIAL = 0.004


class _Example(NamedTuple):
    graph: SceneGraph
    masks: Array
    windows: list[Array]  # of each object: the true RGB, RGB without it or its shadow, its mask


class SimsgTask(ImageTask):
    model, steps, rate, real_share = MODEL, 6000, 1.5e-3, 0.05

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        size = (128, 128) if recipe.paper else ()
        self.net: Simsg = self.started(Simsg, lambda: Simsg(classes_of(kinds()), *size))
        self.critic = Critic(4, self.net.side // 4)
        self.encode()
        self._example = lru_cache(3000)(self._example_of)

    def groups(self) -> list[Iterable[nn.Parameter]]:
        return [self.net.parameters(), self.critic.parameters()]

    def losses(self, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        tables, parts, windows, painted = [], list[tuple[Tensor, ...]](), [], []
        for file in (self.drawn(rng) for _ in range(20 * GRAPHS)):
            graph, masks, own = self._example(file)
            if not own:
                continue
            kept = rng.random((len(masks), 2)) > (BOX_MASKED, LOOK_MASKED)
            kept[:2], chosen = False, int(rng.integers(len(own)))
            tables.append(Table.of(_as_edited(graph, kept[:, 0], rng), self.net.classes))
            boxes = torch.from_numpy(np.array([box_of(node) for node in graph.nodes]))
            things = torch.arange(len(masks)) >= 2
            painted.append(sum(len(part[0]) for part in parts) + 2 + chosen)
            given = boxes, cropped(encoded(file), boxes), torch.from_numpy(kept).float()
            parts.append((*given, torch.from_numpy(masks), things))
            windows.append(_spoilt(own[chosen], kept[2 + chosen, 1], rng))
            if len(tables) == GRAPHS:
                break
        boxes, visual, kept_, masks_, things = (
            torch.cat(p).to(device) for p in zip(*parts, strict=True)
        )
        nodes = self.net(Batch.of(Table.joined(tables), device), boxes, visual, kept_)
        box = (nodes.boxes - coded(boxes)).abs().mean(dim=1) * (1 - 0.8 * kept_[:, 0])
        mask = binary_cross_entropy_with_logits(nodes.masks[things], masks_[things])
        given_, truth = planes(windows).to(device).split([5, 3], dim=1)
        gain, offset = self.net.decode(given_, nodes.layouts[painted])
        made = given_[:, :3] * gain + offset
        image = (made - truth).abs().mean()
        pair = (torch.cat([2 * rgb - 1, given_[:, 3:4]], 1)[:JUDGED] for rgb in (truth, made))
        fooling, judging = self.critic.losses(*pair)
        loss = 3 * box[things].mean() + mask + 10 * (image + ADVERSARIAL * fooling)
        return {
            'loss': loss,
            'critic': judging,
            'box': box[things].mean(),
            'mask': mask,
            'image': image,
        }

    def _example_of(self, file: Path) -> _Example:
        shot = Shot.load(file)
        ids, size, side = shot.ids[0], shot.measured.shape[::-1] * 2, self.net.side
        things = [
            n for n in shot.graph.nodes if not n.kind.structural and (ids == n.id).sum() > SMALLEST
        ]
        found = {}
        for node in things[:MOST]:
            x, y, width, height = cv2.boundingRect((own := ids == node.id).view(np.uint8))
            box = tuple(np.divide((x, y, x + width, y + height), size).tolist())
            found[box] = Detection(node.label, 1.0, box), own, own[y : y + height, x : x + width]
        graph = graph_of([one[0] for one in found.values()])
        masks, windows = np.zeros((len(graph.nodes), MASK, MASK), np.float32), []
        for row, node in enumerate(graph.nodes[2:], start=2):
            _, own, inside = found[node.extra['image_box']]
            masks[row], window = (
                resized(inside.astype('f4'), MASK, MASK),
                around(own, SURROUNDINGS, 8),
            )
            color, mask = (
                resized(i[window], side, side) for i in (shot.colors[0], own * np.uint8(255))
            )
            shaded = cv2.dilate(mask, np.ones((side // 5,) * 2, np.uint8)) > 0
            shaded[[0, -1]] = False
            roles, level = np.where(shaded, HOLE, KNOWN), (~shaded).astype('f4')
            windows.append(np.dstack([color, fill_all(color, level, roles, side).color, mask]))
        return _Example(graph, masks, windows)


def _as_edited(graph: SceneGraph, boxed: Array, rng: np.random.Generator) -> SceneGraph:
    """A node without a box keeps its support and at most one other edge, as after an edit."""
    loose = {node.id for node, has in zip(graph.nodes[2:], boxed[2:], strict=True) if not has}
    kept = {
        edge.subject: edge for edge in (graph.edges[i] for i in rng.permutation(len(graph.edges)))
    }
    edges = [edge for edge in graph.edges if not loose & {edge.subject, edge.object}]
    return replace(graph, edges=[*edges, *graph.supports().values(), *kept.values()])


def _spoilt(window: Array, own: bool, rng: np.random.Generator) -> Array:
    """What the decoder is given, with the object as if from another light, and then the truth."""
    truth, bare, mask = np.split(
        window[:, :: rng.choice([-1, 1])] / np.float32(255), [3, 6], axis=2
    )
    relit = (truth * rng.lognormal(0, 0.2) * rng.lognormal(0, 0.04, 3)).clip(0, 1)
    return np.dstack([bare + own * mask * (relit - bare), mask, own * mask, truth])
