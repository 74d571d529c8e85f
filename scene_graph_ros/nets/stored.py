"""Our weights files: safetensors, with the model's name and settings in the header."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy

from scene_graph_ros.errors import InputError, first_line
from scene_graph_ros.files import atomic_write
from scene_graph_ros.geometry.arrays import Array

if TYPE_CHECKING:
    from torch import nn

SHIPPED = Path(__file__).with_name('weights')
FORMAT, VERSION = 'scene_graph_weights', 1
_Net = TypeVar('_Net', bound='nn.Module')


def path_of(model: str, folder: str = '') -> Path:
    """The model's file in a user's folder, if that has one; otherwise the one that we ship."""
    own = Path(folder).expanduser()
    if folder and not any(own.glob('*.safetensors')):
        raise InputError(f'there are no weights in {folder}; give a folder that train wrote')
    name = f'{model}.safetensors'
    return own / name if folder and (own / name).exists() else SHIPPED / name


def write(path: Path, model: str, arrays: Mapping[str, Array], settings: Mapping[str, Any]) -> None:
    """Floats are stored in half precision."""
    header = {'format': FORMAT, 'version': VERSION, 'model': model, 'settings': settings}
    halved = {
        name: np.array(array, np.float16 if array.dtype.kind == 'f' else None, order='C')
        for name, array in arrays.items()
    }
    with atomic_write(path) as file:
        file.write(safetensors.numpy.save(halved, {'header': json.dumps(header)}))


def read(path: Path, model: str) -> tuple[dict[str, Array], dict[str, Any]]:
    """The arrays and the settings."""
    try:
        with safetensors.safe_open(path, 'numpy') as file:
            header = json.loads((file.metadata() or {})['header'])
            arrays = {name: np.asarray_chkfinite(file.get_tensor(name)) for name in file.keys()}  # noqa: SIM118
        if (header['format'], header['model']) != (FORMAT, model):
            raise ValueError(f'it holds {header["model"]}')
        if header['version'] > VERSION:
            raise ValueError(f'its version, {header["version"]}, is newer than this program')
    except (OSError, KeyError, ValueError, TypeError, safetensors.SafetensorError) as error:
        raise _unusable(path, model, error) from error
    widened = {k: v.astype(np.float32) if v.dtype.kind == 'f' else v for k, v in arrays.items()}
    return widened, header['settings']


def write_net(path: Path, model: str, net: 'nn.Module') -> None:
    """`net.settings` are the arguments that it was built with."""
    arrays = {name: tensor.cpu().numpy() for name, tensor in net.state_dict().items()}
    write(path, model, arrays, vars(net)['settings'])


def read_net(path: Path, model: str, kind: type[_Net]) -> _Net:
    """The network, on the CPU and ready for inference."""
    import torch

    arrays, settings = read(path, model)
    try:
        with torch.random.fork_rng([]):  # the caller's random numbers are not ours to draw
            net = kind(**settings)
        net.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    except (RuntimeError, TypeError) as error:
        raise _unusable(path, model, error) from error
    return net.eval().requires_grad_(False)


def _unusable(path: Path, model: str, error: Exception) -> InputError:
    return InputError(
        f'cannot use {path} as {model} weights ({first_line(error)}); run scene-graph train {model}'
    )
