"""A DETR from torch to ONNX, with its convolutions quantized."""

import json
import logging
import tempfile
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from PIL import Image

from scene_graph_ros.nets.torch_detector import TorchDetector


class _Whole(torch.nn.Module):
    """From bytes to boxes, so that running it needs nothing else."""

    def __init__(self, detector: TorchDetector) -> None:
        super().__init__()
        self.model, self.detector = detector.net.model, detector

    def forward(self, image: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self.detector.outputs(image)


def convert(name: str, picture: Path, views: int) -> bytes:
    """The model, with ranges taken from a picture of several views side by side."""
    detector = TorchDetector(name, 'cpu', 0, torch.float32)
    images = [view[None].copy() for view in np.hsplit(np.array(Image.open(picture)), views)]
    feeds = iter([{'image': image} for image in images])
    muted = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(), tempfile.TemporaryDirectory() as folder:
            warnings.simplefilter('ignore')
            model = _exported(_Whole(detector).eval(), torch.from_numpy(images[0]))
            model.graph.doc_string = model.doc_string = json.dumps(detector.names)
            quantization.quantize_static(
                model,
                Path(folder, 'model.onnx'),
                SimpleNamespace(get_next=lambda: next(feeds, None)),
                nodes_to_quantize=_backbone(model),
                per_channel=True,
                reduce_range=True,  # 7-bit weights, or sums overflow on CPUs without VNNI
                activation_type=quantization.QuantType.QUInt8,
                weight_type=quantization.QuantType.QInt8,
            )
            return Path(folder, 'model.onnx').read_bytes()
    finally:
        logging.disable(muted)


def _exported(module: torch.nn.Module, image: torch.Tensor) -> onnx.ModelProto:
    shapes = ({1: 'height', 2: 'width'},)
    program = torch.onnx.export(module, (image,), dynamic_shapes=shapes, dynamo=True, verbose=False)
    assert program
    return program.model_proto


def _backbone(model: onnx.ModelProto) -> list[str]:
    """The ResNet. The transformer after it loses too much in 8 bits."""
    convolutions = [i for i, node in enumerate(model.graph.node) if node.op_type == 'Conv']
    fed, names = set[str](), []
    for node in model.graph.node[: convolutions[-1] + 1]:
        follows = node.op_type in ('Add', 'Relu', 'MaxPool') and fed.issuperset(node.input)
        if node.op_type == 'Conv' or follows:
            fed.update(node.output)
            names.append(node.name)
    return names
