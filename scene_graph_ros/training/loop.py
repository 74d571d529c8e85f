"""The loop that every network trains in: progress, checkpoints and resuming."""

import math
import pickle
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from rich.console import Console
from rich.progress import Progress, TextColumn
from torch import Tensor, nn

from scene_graph_ros.errors import InputError, first_line
from scene_graph_ros.files import atomic_write, make_folder
from scene_graph_ros.nets import stored

CHECKPOINT_PERIOD = 30.0  # seconds
CONSOLE = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)


class Course(nn.Module, ABC):
    """A network, what it learns from, and any other modules that only training needs."""

    model: str
    net: nn.Module
    steps: int  # as for the shipped weights
    rate: float
    source: str  # a digest of the data, so that a checkpoint resumes only on the same

    def groups(self) -> list[Iterable[nn.Parameter]]:
        """The parameters that each loss trains."""
        return [self.parameters()]

    @abstractmethod
    def losses(self, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        """For one batch, a loss for each group, and then any figures to show."""


def fit(course: Course, out: Path, steps: int, device: torch.device, seed: int) -> Path:
    """Train, carrying on from a checkpoint in `out`, and write the weights there."""
    make_folder(out)
    groups = [list(group) for group in course.to(device).train().groups()]
    optimizer = torch.optim.AdamW([{'params': group} for group in groups], weight_decay=0.01)
    checkpoint, run = out / f'{course.model}.checkpoint', [course.source, steps, seed]
    start, saved = _resume(checkpoint, run, course, optimizer), time.monotonic()
    means: dict[str, float] = {}
    columns = *Progress.get_default_columns(), TextColumn('{task.fields[figures]}')
    with Progress(*columns, console=CONSOLE) as progress:
        task = progress.add_task(course.model, total=steps, completed=start, figures='')
        for step in range(start, steps):
            rng = np.random.default_rng([seed, step])
            torch.manual_seed(int(rng.integers(2**31)))
            losses = course.losses(rng, device)
            optimizer.zero_grad()
            for loss, group, settings in zip(
                losses.values(), groups, optimizer.param_groups, strict=False
            ):
                loss.backward(inputs=group)
                nn.utils.clip_grad_norm_(group, 2.0, error_if_nonfinite=True)
                warmth = min((step + 1) / (0.02 * steps), 1.01 + math.cos(math.pi * step / steps))
                settings['lr'] = course.rate * min(warmth, 1)
            optimizer.step()
            for name, loss in losses.items():
                means[name] = 0.95 * means.get(name, loss.item()) + 0.05 * loss.item()
            figures = ', '.join(f'{name} {value:.3g}' for name, value in means.items())
            progress.update(task, advance=1, figures=figures)
            if not CONSOLE.is_terminal and (step + 1) % max(steps // 20, 1) == 0:
                CONSOLE.print(f'step {step + 1} of {steps}: {figures}')
            if time.monotonic() - saved > CHECKPOINT_PERIOD:
                with atomic_write(checkpoint) as file:
                    torch.save([run, step + 1, course.state_dict(), optimizer.state_dict()], file)
                saved = time.monotonic()
    stored.write_net(path := out / f'{course.model}.safetensors', course.model, course.net)
    checkpoint.unlink(missing_ok=True)
    return path


def _resume(path: Path, run: object, course: Course, optimizer: torch.optim.Optimizer) -> int:
    if not path.exists():
        return 0
    try:
        earlier, step, weights, moments = torch.load(path, 'cpu', weights_only=True)
        if earlier != run:
            raise ValueError('it is of other data, steps or seed')
        course.load_state_dict(weights)
        optimizer.load_state_dict(moments)
    except (RuntimeError, ValueError, OSError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(
            f'cannot resume from {path} ({first_line(error)}); delete it, or use another --out'
        ) from error
    CONSOLE.print(f'Resuming at step {step}')
    return int(step)
