"""Where a network runs, and in what precision."""

import os
from ctypes.util import find_library
from typing import TYPE_CHECKING

from scene_graph_ros.errors import InputError, first_line

if TYPE_CHECKING:
    import torch

IN_USE: dict[str, str] = {}  # where each loaded network runs, for diagnostics


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, 'sched_getaffinity') else os.cpu_count() or 1


def runs_on_cpu(name: str) -> bool:
    """Whether this device is the CPU. Without NVIDIA's driver, torch need not load to tell."""
    if name == 'cpu' or (name == 'auto' and not find_library('cuda')):
        return True
    return choose_device(name).type == 'cpu'


def choose_device(name: str, setting: str = 'compute.device') -> 'torch.device':
    """The device called `name`; `auto` is a GPU if there is one. A missing GPU is an error."""
    import torch

    if name == 'auto':
        name = 'cuda' if torch.cuda.is_available() else 'cpu'
    try:
        device = torch.device(name)
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f'cannot use device {name!r} ({first_line(error)}); set {setting} to auto or cpu'
        ) from error
    return device


def fastest_precision(device: 'torch.device') -> 'torch.dtype':
    """Half precision where the hardware has it. Emulated, it is slower than float32."""
    import torch

    if device.type == 'cuda':
        return torch.float16
    return torch.bfloat16 if has_bfloat16(device) else torch.float32


def has_bfloat16(device: 'torch.device') -> bool:
    import torch

    if device.type == 'cuda':
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == 'cpu' and torch.cpu._is_avx512_bf16_supported()


def load_torch(threads: int) -> None:
    """Call this before starting threads of which one may need torch.

    SciPy and scikit-learn look into `sys.modules` for it, and fail while it is half imported.
    """
    import torch

    torch.set_num_threads(max(min(threads, torch.get_num_threads()), 1))
