"""The default detector for a CPU: in ONNX Runtime, with its backbone in 8 bits.

It is converted once and cached. After that it starts without loading torch.
"""

import json
from pathlib import Path

import onnxruntime
from huggingface_hub import constants

from scene_graph_ros.errors import InputError, first_line, log
from scene_graph_ros.files import atomic_write
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.nets.device import IN_USE

MODELS = ('facebook/detr-resnet-50',)  # those whose accuracy in 8 bits has been measured
RECIPE = 1  # raise it when `conversion` or the picture changes
CALIBRATION, VIEWS = Path(__file__).with_name('calibration.jpg'), 6


class EightBit:
    """Scores, labels and boxes from an RGB image. It may be called from several threads."""

    size = None

    def __init__(self, name: str, threads: int) -> None:
        path = Path(constants.HF_ASSETS_CACHE, 'scene_graph_ros', f'{name}.{RECIPE}.onnx')
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        options.add_session_config_entry('session.intra_op.allow_spinning', '0')
        model = path if path.exists() else _converted(name, path)
        try:
            self._session = onnxruntime.InferenceSession(model, options, ['CPUExecutionProvider'])
        except Exception as error:  # its errors share no base class
            raise InputError(f'cannot load {path} ({first_line(error)}); delete it') from error
        IN_USE[name] = 'cpu, in 8 bits'
        self.names: list[str] = json.loads(self._session.get_modelmeta().description)

    def __call__(self, color: Array) -> list[Array]:
        return self._session.run(None, {'image': color[None]})


def _converted(name: str, path: Path) -> bytes:
    from scene_graph_ros.nets.conversion import convert

    log.warning(f'preparing {name} for this CPU; that takes about a minute, the first time only')
    model = convert(name, CALIBRATION, VIEWS)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(model)
    except (OSError, InputError):
        log.warning(f'cannot keep it in {path.parent}; set HF_ASSETS_CACHE to a writable folder')
    return model
