"""The loop that every network trains in: progress, checkpoints and resuming."""

import math
import os
import pickle
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import numpy as np
import torch
from rich.console import Console
from rich.progress import Progress, TextColumn
from torch import Tensor, distributed, nn

from scene_graph_ros.errors import InputError, first_line
from scene_graph_ros.files import atomic_write, make_folder
from scene_graph_ros.nets import stored
from scene_graph_ros.nets.device import has_bfloat16

CHECKPOINT_PERIOD = 30.0  # seconds
PATIENCE = timedelta(hours=2)  # for the first process to make the data
CONSOLE = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)


class TrainingTask(nn.Module, ABC):
    """A network, what it learns from, and any other modules that only training needs."""

    model: str
    net: nn.Module
    steps: int  # as for the shipped weights
    rate: float
    mixed_precision = False  # convolutions gain by it; graph networks do not
    optimizer: type[torch.optim.AdamW] = torch.optim.AdamW
    source: str  # a digest of the data, so that a checkpoint resumes only on the same

    def groups(self) -> list[Iterable[nn.Parameter]]:
        """The parameters that each loss trains."""
        return [self.parameters()]

    @abstractmethod
    def losses(self, rng: np.random.Generator, device: torch.device) -> dict[str, Tensor]:
        """For one batch, a loss for each group, and then any figures to show."""


@contextmanager
def team(device: torch.device) -> Iterator[torch.device]:
    """Under `torchrun`, join the other processes. Gives this one's own device."""
    if not distributed.is_torchelastic_launched():
        yield device
        return
    if device.type == 'cuda':
        torch.cuda.set_device(device := torch.device('cuda', int(os.environ['LOCAL_RANK'])))
    distributed.init_process_group('nccl' if device.type == 'cuda' else 'gloo', timeout=PATIENCE)
    try:
        yield device
    finally:
        distributed.destroy_process_group()


def in_turn(prepare: Callable[[], TrainingTask]) -> TrainingTask:
    """Let the first process make the data while the others wait, and then read it from disk."""
    if not distributed.is_initialized():
        return prepare()
    task = prepare() if distributed.get_rank() == 0 else None
    distributed.barrier()
    return prepare() if task is None else task


def fit(task: TrainingTask, out: Path, steps: int, device: torch.device, seed: int) -> Path:
    """Train, carrying on from a checkpoint in `out`, and write the weights there.

    In a `team`, each process draws batches of its own, and they average their gradients.
    """
    make_folder(out)
    rank, size = (
        (distributed.get_rank(), distributed.get_world_size())
        if distributed.is_initialized()
        else (0, 1)
    )
    groups = [list(group) for group in task.to(device).train().groups()]
    optimizer = task.optimizer([{'params': group} for group in groups], weight_decay=0.01)
    checkpoint, run = out / f'{task.model}.checkpoint', [task.source, steps, seed, size]
    start, saved = _resume(checkpoint, run, task, optimizer), time.monotonic()
    halved = task.mixed_precision and has_bfloat16(device)
    means: dict[str, float] = {}
    columns = *Progress.get_default_columns(), TextColumn('{task.fields[figures]}')
    with Progress(*columns, console=CONSOLE, disable=rank > 0) as progress:
        bar = progress.add_task(task.model, total=steps, completed=start, figures='')
        for step in range(start, steps):
            rng = np.random.default_rng([seed, step, rank])
            torch.manual_seed(int(rng.integers(2**31)))
            with torch.autocast(device.type, torch.bfloat16, halved):
                losses = task.losses(rng, device)
            optimizer.zero_grad()
            for loss, group, settings in zip(
                losses.values(), groups, optimizer.param_groups, strict=False
            ):
                loss.backward(inputs=group)
                for values in group if size > 1 else ():
                    values.grad = torch.zeros_like(values) if values.grad is None else values.grad
                    distributed.all_reduce(values.grad.div_(size))
                nn.utils.clip_grad_norm_(group, 2.0, error_if_nonfinite=True)
                warmth = min((step + 1) / (0.02 * steps), 1.01 + math.cos(math.pi * step / steps))
                settings['lr'] = task.rate * min(warmth, 1)
            optimizer.step()
            if rank:
                continue
            for name, loss in losses.items():
                means[name] = 0.95 * means.get(name, loss.item()) + 0.05 * loss.item()
            figures = ', '.join(f'{name} {value:.3g}' for name, value in means.items())
            progress.update(bar, advance=1, figures=figures)
            if not CONSOLE.is_terminal and (step + 1) % max(steps // 20, 1) == 0:
                CONSOLE.print(f'step {step + 1} of {steps}: {figures}')
            if time.monotonic() - saved > CHECKPOINT_PERIOD:
                with atomic_write(checkpoint) as file:
                    torch.save([run, step + 1, task.state_dict(), optimizer.state_dict()], file)
                saved = time.monotonic()
    path = out / f'{task.model}.safetensors'
    if not rank:
        stored.write_net(path, task.model, task.net)
        checkpoint.unlink(missing_ok=True)
    return path


def _resume(path: Path, run: object, task: TrainingTask, optimizer: torch.optim.Optimizer) -> int:
    if not path.exists():
        return 0
    try:
        earlier, step, weights, moments = torch.load(path, 'cpu', weights_only=True)
        if earlier != run:
            raise ValueError('it is of other data, steps or seed, or another number of processes')
        task.load_state_dict(weights)
        optimizer.load_state_dict(moments)
    except (RuntimeError, ValueError, OSError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(
            f'cannot resume from {path} ({first_line(error)}); delete it, or use another --out'
        ) from error
    CONSOLE.print(f'Resuming at step {step}')
    return int(step)
