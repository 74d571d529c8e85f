"""Training the instance head on simulated rooms, with the image tower frozen."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch
from rich.progress import track
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from scene_graph_ros.config import Config
from scene_graph_ros.files import atomic_write, make_folder
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.mapping.frontend.keyframes import Crop
from scene_graph_ros.nets.dense import as_pixels
from scene_graph_ros.nets.instances import CELLS, MODEL, InstanceHead
from scene_graph_ros.perception.embedding import INSTANCE_SIZE, ImageEmbedder, wall_odds
from scene_graph_ros.research.training.crowd_views import WALLS, CrowdView, crowd_views
from scene_graph_ros.research.training.loop import CONSOLE, TrainingTask
from scene_graph_ros.research.training.props import Props

ROOMS, HIDDEN = 150, 96
STEPS_PER_ROOM = 10  # a short run renders no more rooms than it can use
SAMPLE = 600  # cells, of which every pair is compared
REACH = 0.3  # metres; a pair counts less the further apart it is, as only neighbours are merged
SMALL_FIRST = 0.6  # a cell is drawn by this inverse power of its object's size
DROPOUT = 0.2  # of the tokens' channels, since a real room's differ from a simulated one's
SCALE, EVEN_ODDS = 8.0, 0.5  # from a cosine to log-odds, and the cosine at which they are 0
WALL_WEIGHT = 0.3
Example = dict[str, Tensor]


class InstanceTask(TrainingTask):
    """Each example is two looks at one view. An object must get the same vector in both."""

    model, steps, rate = MODEL, 4000, 2e-3

    def __init__(self, out: Path, config: Config, steps: int | None) -> None:
        super().__init__()
        settings = config.detector
        embedder = ImageEmbedder(settings.model, config.compute.device, settings.quantize)
        tower = embedder.run.net.fingerprint
        rooms = min(ROOMS, 1 + (steps or self.steps) // STEPS_PER_ROOM)
        self._examples = _examples(out / f'crowds_{tower}', rooms, embedder)
        self.source = f'{rooms} crowded rooms through {tower}'
        means = torch.stack([one['tokens'].float().mean((0, 1, 2)) for one in self._examples[:100]])
        self.net: InstanceHead = InstanceHead(means.shape[1], HIDDEN, INSTANCE_SIZE, tower)
        self.net.mean[:] = means.mean(0)

    def losses(self, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        example = self._examples[rng.integers(len(self._examples))]
        mirrored = rng.random() < 0.5
        tokens, colors, ids, points = (
            (example[name].flip(2) if mirrored else example[name]).to(device)
            for name in ('tokens', 'colors', 'ids', 'points')
        )
        kept = torch.rand(len(tokens), 1, 1, tokens.shape[3], device=device) > DROPOUT
        tokens = torch.lerp(self.net.mean, tokens.float(), kept / (1 - DROPOUT))
        vectors = self.net(tokens, as_pixels(colors)[:, rng.permutation(3)])

        ids = ids.flatten().long()
        drawn = torch.multinomial((ids.bincount()[ids] + 30.0) ** -SMALL_FIRST, SAMPLE)
        vectors, points = vectors.permute(0, 2, 3, 1).flatten(0, 2), points.flatten(0, 2)[drawn]
        weights = torch.exp(-torch.cdist(points, points) / REACH).fill_diagonal_(0)
        odds = SCALE * (vectors[drawn] @ vectors[drawn].T - EVEN_ODDS)
        same = (ids[drawn, None] == ids[drawn]).float()
        loss = binary_cross_entropy_with_logits(odds, same, weights, reduction='sum')
        loss = loss / weights.sum()
        walls = (ids[drawn] == WALLS[0]).float()
        wall = binary_cross_entropy_with_logits(wall_odds(vectors[drawn, 0]), walls)
        return {'loss': loss + WALL_WEIGHT * wall, 'pairs': loss, 'wall': wall}


def _examples(folder: Path, rooms: int, embedder: ImageEmbedder) -> list[Example]:
    """Those of so many rooms. They are kept in `folder`, so that each is made only once."""
    make_folder(folder)
    files, props = [folder / f'{number}.pt' for number in range(rooms)], cache(Props)
    for number, file in track(list(enumerate(files)), 'Rendering', console=CONSOLE):
        if not file.exists():
            made = [_example(view, embedder) for view in crowd_views(number, props())]
            with atomic_write(file) as kept:
                torch.save(made, kept)
    return [one for file in files for one in torch.load(file, mmap=True, weights_only=True)]


def _example(view: CrowdView, embedder: ImageEmbedder) -> Example:
    windows = [crop.slices(view.ids.shape) for crop in (Crop(), view.zoom)]
    colors = torch.from_numpy(np.stack([embedder.fitted(view.color[part]) for part in windows]))
    tokens = torch.stack([embedder.run(embedder.run.net.tokens, color) for color in colors])
    size = CELLS * tokens.shape[2], CELLS * tokens.shape[1]

    def cells(image: Array) -> Tensor:
        parts = [cv2.resize(image[w], size, interpolation=cv2.INTER_NEAREST_EXACT) for w in windows]
        return torch.from_numpy(np.stack(parts))

    ids, points = cells(view.ids.astype(np.int16)), cells(view.points)
    return {'tokens': tokens.half(), 'colors': colors, 'ids': ids, 'points': points}
