"""Each network inside its feature: its time on the CPU and on a GPU, and how the results differ."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

import scene_graph_ros as sg
from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import Array, ColorImage, Mask
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.mapping.naming.point_labels import PointClassifier
from scene_graph_ros.nets.device import choose_device
from scene_graph_ros.nets.features import features
from scene_graph_ros.nets.siglip_text import text_embeddings
from scene_graph_ros.nets.words import words
from scene_graph_ros.perception.embedding import image_embedder
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sim.rooms import make_room

WARM_UPS, REPEATS = 2, 7
# It is given the number of the call, so that no cache can answer it.
NetworkCall = Callable[[int], ArrayLike | None]


@dataclass(frozen=True)
class Inputs:
    frames: Sequence[Frame]

    @cached_property
    def graph(self) -> sg.SceneGraph:
        mapper = sg.Mapper(Config.load(None, {'detector.model': 'none'}))
        for frame in self.frames:
            mapper.add(frame)
        return mapper.graph()

    @cached_property
    def room(self) -> sg.SceneGraph:
        return make_room(0).graph()

    def frame(self, call: int) -> Frame:
        return self.frames[call % len(self.frames)]

    def color(self, call: int) -> ColorImage:
        return np.array(self.frame(call).color)

    def photo(self, call: int) -> Frame:
        return Frame(color=self.color(call), camera=self.frame(call).camera)

    @cached_property
    def hole(self) -> Mask:
        mask = np.zeros(self.frames[0].depth.shape, bool)
        rows, columns = (slice(2 * side // 5, 3 * side // 5) for side in mask.shape)
        mask[rows, columns] = True
        return mask


def jobs(inputs: Inputs, config: Config) -> Iterator[tuple[str, NetworkCall]]:
    """Each is loaded only when it is reached."""
    import torch

    from scene_graph_ros.nets.torch_detector import TorchDetector

    device, named = config.compute.device, config.detector
    learned = config.changed({'ldi.quality': 'learned', 'images.inpaint': 'learned'})
    embed = image_embedder(named.model, device, named.quantize)
    yield 'SigLIP 2, one image', lambda i: embed(inputs.color(i)).semantic
    text = text_embeddings(named.model, device)
    yield 'SigLIP 2, one phrase', lambda i: text([f'a shelf with {i} books'])
    yield 'SigLIP 2, 32 phrases', lambda i: text([f'{i} of {n} cups' for n in range(32)])
    labels = words(config.goal.embedder, device)
    yield 'MPNet, 32 labels', lambda i: labels([f'{i} of {n} cups' for n in range(32)])
    detect = TorchDetector(named.photo_model, device, torch.get_num_threads(), named.quantize)
    yield 'DETR, 640 x 480', lambda i: detect(resized(inputs.color(i), 640, 480))[2]
    encode = features(config.images.encoder, device)
    yield 'DINOv2, one image', lambda i: encode(inputs.color(i))
    yield 'depth from a photo', lambda i: sg.predict_depth(inputs.photo(i), config).depth
    yield 'inpainting', lambda i: sg.inpaint(inputs.frame(i), inputs.hole, learned).color
    yield (
        'object layers',
        lambda i: (
            sg.build_ldi(inputs.frame(i), layers='objects', config=learned)
            .room()
            .render(np.eye(4), inputs.frame(i).camera)
            .color
        ),
    )
    flat = sg.SceneGraph([sg.Node(1, 'floor'), sg.Node(2, 'wall')], frame_id='')
    yield 'SIMSG', lambda i: sg.goal_image(inputs.photo(i), ['add vase'], flat, config=config).color
    things = {node.id for node in inputs.graph.nodes if not node.kind.structural}

    def named_by_points(_: int) -> list[float]:
        chances = PointClassifier(config, False).chances(inputs.graph, things)
        return [max(own.values()) for own in chances.values()]

    yield 'SGPN', named_by_points
    bare = replace(inputs.room, nodes=[replace(node, box=None) for node in inputs.room.nodes])
    learned = config.changed({'goal.network': True, 'goal.shapes': 'generated'})
    yield 'Graph-to-3D', lambda i: [n.solid.size for n in sg.generate(bare, i, learned).nodes]
    yield 'SceneGraphGen', lambda _: list(sg.surprise(inputs.room, config).values())


def _timed(job: NetworkCall) -> tuple[float, Array]:
    """The median milliseconds, and all the results. Each comes back to the CPU, so it is done."""
    times, results = [], []
    for call in range(WARM_UPS + REPEATS):
        start = time.perf_counter()
        result = job(call)
        times.append(1000 * (time.perf_counter() - start))
        results.append(np.asarray(result, np.float64).ravel())
    return float(np.median(times[WARM_UPS:])), np.concatenate(results)


def timings(frames: Sequence[Frame], config: Config) -> Iterator[str]:
    """The difference is the norm of the error over that of the CPU's result in float32."""
    import torch

    inputs, device = Inputs(frames), choose_device(config.compute.device)
    exact = config.changed({'compute.device': 'cpu', 'detector.quantize': False})
    ours = config.changed({'compute.device': str(device)})
    yield f'CPU with {torch.get_num_threads()} threads' + (
        f'; {torch.cuda.get_device_name(device)}' if device.type == 'cuda' else '; no GPU'
    )
    others = jobs(inputs, ours) if device.type != 'cpu' else None
    for name, job in jobs(inputs, exact):
        milliseconds, wanted = _timed(job)
        line = f'  {name}: CPU {milliseconds:.1f} ms'
        if others:
            milliseconds, found = _timed(next(others)[1])
            difference = np.linalg.norm(found - wanted) / np.linalg.norm(wanted)
            line += f'; GPU {milliseconds:.1f} ms; difference {difference:.1e}'
        yield line
