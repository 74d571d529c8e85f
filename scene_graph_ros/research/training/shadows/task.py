"""The shadow network's loss, and the traced views that it is measured on."""

from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from torch import Tensor
from torch.nn.functional import avg_pool2d

from scene_graph_ros.files import atomic_write, make_folder
from scene_graph_ros.nets.shadows import MODEL, ShadowNet
from scene_graph_ros.research.training.images import mean_of
from scene_graph_ros.research.training.loop import CONSOLE, TrainingTask
from scene_graph_ros.research.training.muon import Muon
from scene_graph_ros.research.training.props import Props
from scene_graph_ros.research.training.shadows import photos
from scene_graph_ros.research.training.shadows.pairs import Pair, rendered
from scene_graph_ros.research.training.shadows.stages import stage

ROOMS, BATCH = 120, 16
TRIED, KEPT, SIDE = 24, 14, 112  # views of each room, and their side in pixels
STEPS_PER_ROOM = 60  # a short run renders no more rooms than it can use
NARROWEST = 0.66  # the share of a view that a training window spans, at least
TINTED = 0.02  # a pixel with more of the thing in it is filled in, so its gain does not count
WORST = 0.7  # the log of a ratio; a larger error counts for no more
GLOW = 8  # the weight of a change of hue beside one of brightness, in how often a view is drawn


class ShadowTask(TrainingTask):
    """Views are drawn more often the more their thing changes the light."""

    model, steps, rate, optimizer = MODEL, 10_000, 2e-3, Muon

    def __init__(self, out: Path, steps: int | None) -> None:
        super().__init__()
        rooms = min(ROOMS, 1 + (steps or self.steps) // STEPS_PER_ROOM)
        self._views, self.source = _views(out / 'traced', rooms), f'{rooms} traced rooms'
        self._odds = torch.stack([_strength(Pair.of(one[None].float())) for one in self._views])
        self.net: ShadowNet = ShadowNet()

    def losses(self, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        with torch.no_grad():
            views = self._views[torch.multinomial(self._odds, BATCH, replacement=True)].to(device)
            windows = photos.reframed(views.float(), self.net.side, NARROWEST)
            shots = photos.photographed(Pair.of(windows))
            disparity = photos.measured(shots.disparity, shots.alpha)
            given = photos.grainy(shots.seen), disparity, photos.outlined(shots.alpha)
        residual = self.net(*given) - (shots.lit - shots.seen)
        clear = (shots.spread <= TINTED).float()
        # Most pixels need no gain, so an absolute error alone would teach it to give none.
        spread = mean_of(residual.clamp(-WORST, WORST).square(), clear).add(1e-5).sqrt()
        return {'loss': (10 * spread + 3 * _error(residual, clear)).mean()}


def _views(folder: Path, rooms: int) -> Tensor:
    """Each room's are kept in `folder`, so that they are traced only once."""
    make_folder(folder)
    files, props = [folder / f'{number}.npy' for number in range(rooms)], Props()
    for number, file in track(list(enumerate(files)), 'Tracing', console=CONSOLE):
        if not file.exists():
            with atomic_write(file) as kept:
                np.save(kept, rendered(stage(number, TRIED, props), SIDE, KEPT).half().numpy())
    return torch.cat([torch.from_numpy(np.load(file)) for file in files])


def _strength(pair: Pair) -> Tensor:
    change = ((pair.shaded + 0.01) / (pair.lit + 0.01)).log().clamp(-1, 1) * (1 - pair.alpha)
    hue = change - change.mean(dim=1, keepdim=True)
    return (change.square() + GLOW * hue.square()).mean().sqrt() + 0.01


def _error(residual: Tensor, where: Tensor) -> Tensor:
    """For each image, in values and in steps at three scales. The eye finds a wrong step first."""
    error, both = mean_of(residual.abs(), where), torch.cat([residual * where, where], dim=1)
    for scale in range(3):
        both = avg_pool2d(both, 2) if scale else both
        values, share = both[:, :-1] / both[:, -1:].clamp(min=1e-3), both[:, -1:]
        for axis in (2, 3):
            side = share.shape[axis] - 1
            inside = share.narrow(axis, 0, side) * share.narrow(axis, 1, side)
            error = error + 0.7 * mean_of(values.diff(dim=axis).abs(), inside)
    return error
