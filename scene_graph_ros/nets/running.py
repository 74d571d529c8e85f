"""Inference on any device, with inputs and results on the CPU."""

import re
from collections.abc import Callable
from contextlib import nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, cast

import numpy as np
import torch
from torch import nn
from torch.utils._pytree import tree_map_only

from scene_graph_ros.errors import log
from scene_graph_ros.nets import stored
from scene_graph_ros.nets.device import IN_USE, choose_device

# Many small steps on a few nodes each, and seeds that must give the same rooms on every machine.
SMALL = ('layout', 'shapes', 'graphs')
HALVED = ('cuda',)
# Only torch's own allocator raises OutOfMemoryError; CUDA, cuBLAS and cuDNN say it in words.
_FULL = re.compile('out of memory|_ALLOC(ATION)?_FAILED')
_Net = TypeVar('_Net', bound=nn.Module)
_Arguments = ParamSpec('_Arguments')
_Result = TypeVar('_Result')


class Runner(Generic[_Net]):
    """A network on its device. On a GPU it uses half precision, and if that fills up, the CPU."""

    def __init__(self, net: _Net, name: str, device: torch.device) -> None:
        self.net, self._name, self.device = net.eval().requires_grad_(False), name, device
        self._place = str(device)
        self._guarded(lambda: net.to(self.device))

    def __call__(
        self,
        method: Callable[_Arguments, _Result],
        *args: _Arguments.args,
        **kwargs: _Arguments.kwargs,
    ) -> _Result:
        """Call the network, or one of its methods. Floats come back in single precision."""

        def attempt() -> Any:
            kind, single = self.device.type, next(self.net.parameters()).dtype == torch.float32
            given = tree_map_only(torch.Tensor, lambda t: t.to(self.device), (args, kwargs))
            with (
                torch.autocast(kind, torch.float16) if single and kind in HALVED else nullcontext()
            ):
                return tree_map_only(torch.Tensor, _fetched, method(*given[0], **given[1]))

        return self._guarded(attempt)

    def _guarded(self, task: Callable[[], Any]) -> Any:
        try:
            IN_USE[self._name] = self._place
            return task()
        except RuntimeError as error:
            if (full := self.device).type == 'cpu' or not _FULL.search(str(error)):
                raise
        log.warning(f'{full} is out of memory, so {self._name} now runs on the CPU')
        self.device, self._place = torch.device('cpu'), f'cpu, since {full} was full'
        self.net.to('cpu', torch.float32)
        return self._guarded(task)


def _fetched(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.to('cpu', torch.float32 if tensor.is_floating_point() else None)


def trained(model: str, kind: type[_Net], weights: str, device: str) -> Runner[_Net]:
    """One of our own networks, from a folder of weights or else as shipped. It is loaded once."""
    path = stored.path_of(model, weights)
    device = 'cpu' if device == 'auto' and model in SMALL else device
    return _trained(path, path.exists() and path.stat().st_mtime_ns, model, cast(Any, kind), device)


@lru_cache(16)
def _trained(path: Path, _: int, model: str, kind: type[_Net], device: str) -> Runner[_Net]:
    chosen = choose_device(device)
    return Runner(stored.read_net(path, model, kind), model, chosen)


def planes(images: Any) -> torch.Tensor:
    """(N, H, W, C) arrays as the (N, C, H, W) tensor that a convolution takes."""
    return torch.from_numpy(np.ascontiguousarray(images, np.float32)).permute(0, 3, 1, 2)
