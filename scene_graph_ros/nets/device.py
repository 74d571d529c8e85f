"""Where a network runs, and in what precision."""

import os
from functools import cache
from typing import TYPE_CHECKING

from scene_graph_ros.errors import InputError, first_line, log

if TYPE_CHECKING:
    import torch

IN_USE: dict[str, str] = {}  # where each loaded network runs, for diagnostics


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, 'sched_getaffinity') else os.cpu_count() or 1


def choose_device(name: str, setting: str = 'compute.device') -> 'torch.device':
    """The device called `name`, or an error. `auto` is a GPU that works, or else the CPU."""
    import torch

    if name == 'auto':
        return torch.device(_automatic())
    if fault := _fault_of(name):
        raise InputError(f'cannot use device {name!r} ({fault}); set {setting} to auto or cpu')
    return torch.device(name)


@cache
def _automatic() -> str:
    import torch

    if not torch.cuda.is_available():
        return 'cpu'
    if fault := _fault_of('cuda'):
        log.warning(f'the GPU cannot be used ({fault}), so the networks run on the CPU')
    return 'cpu' if fault else 'cuda'


def _fault_of(name: str) -> str:
    """Why a device cannot compute; empty if it can.

    Allocating proves little: it works on a GPU that this torch has no kernels for. So this runs
    one of torch's own kernels, one of cuDNN's and one of cuBLAS's, and waits for the result.
    """
    import torch

    try:
        ones = torch.ones(1, 1, 8, 8, device=torch.device(name))
        if ones.device.type != 'cpu':
            (torch.conv2d(ones, ones, padding=1) @ ones[..., :3, :3]).sum().item()
    except (RuntimeError, AssertionError, ImportError, torch.cuda.DeferredCudaCallError) as error:
        return first_line(error)
    return ''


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
