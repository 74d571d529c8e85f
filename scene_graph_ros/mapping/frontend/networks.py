"""The networks that a mapper's settings call for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Generic, TypeVar

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import ColorImage
from scene_graph_ros.nets.device import cores
from scene_graph_ros.perception.detection import Detect
from scene_graph_ros.perception.embedding import Embed

MOST_WORKERS, MOST_THREADS = 4, 8
_Result = TypeVar('_Result')


@dataclass(frozen=True)
class Networks:
    """What looks at keyframes: an embedding model, a detector, or neither."""

    embed: Embed | None = None
    detect: Detect | None = None
    workers: int = 1

    @classmethod
    def of(cls, config: Config, realtime: bool, lazy: bool = False) -> 'Networks':
        """Loaded unless `lazy`, and in real time also run once, so that no frame waits for that."""
        settings = config.detector
        if not settings.enabled or config.input.masks or config.input.detections:
            return cls()
        from scene_graph_ros.nets.hub import model_type
        from scene_graph_ros.perception.detector import Detector
        from scene_graph_ros.perception.embedding import image_embedder

        # Offline, a pass on each core beats sharing one. Live, the camera keeps a core.
        workers = 1 if realtime else min(cores(), MOST_WORKERS)
        threads = max(1, min((cores() - realtime) // workers, MOST_THREADS))
        embeds = model_type(settings.model, 'detector.model') == 'siglip'
        device = config.compute.device
        if embeds:
            given = settings.model, device, settings.quantize, threads, settings.weights
            return cls(_Network(partial(image_embedder, *given), lazy, realtime), None, workers)
        load = partial(Detector, settings.model, config, threads)
        return cls(None, _Network(load, lazy, realtime), workers)


class _Network(Generic[_Result]):
    """A function of an image, which is loaded at its first call if `lazy`."""

    def __init__(
        self, load: Callable[[], Callable[[ColorImage], _Result]], lazy: bool, warm: bool
    ) -> None:
        self._loaded = cache(load)
        if warm:
            self(np.zeros((480, 640, 3), np.uint8))
        elif not lazy:
            self._loaded()

    def __call__(self, color: ColorImage) -> _Result:
        return self._loaded()(color)
