"""The networks that a mapper's settings call for."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.nets.device import cores
from scene_graph_ros.perception.detection import Detect
from scene_graph_ros.perception.embedding import Embed

MOST_WORKERS, MOST_THREADS = 4, 8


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

        @cache
        def loaded() -> Any:
            if embeds:
                return image_embedder(
                    settings.model, device, settings.quantize, threads, settings.weights
                )
            return Detector(settings.model, config, threads)

        network: Any = (lambda color: loaded()(color)) if lazy else loaded()
        if realtime:
            network(np.zeros((480, 640, 3), np.uint8))
        return cls(network, None, workers) if embeds else cls(None, network, workers)
