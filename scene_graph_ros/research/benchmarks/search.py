"""How long a search takes in a building's graph, once its model is loaded."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.language.search import search
from scene_graph_ros.perception.classes import class_table
from scene_graph_ros.research.benchmarks.tiling import tiled
from scene_graph_ros.research.inputs import hall

# Each is asked once, so that none is answered from a cache.
PHRASES = {
    'a class': ('sofa', 'cups', 'furniture', 'the tallest plant', 'refridgerator'),
    'a purpose': ('somewhere to sit', 'something to drink from', 'where can I wash my hands?'),
    'a place': ('the chair next to the table', 'what is on the sofa', 'things near a chair'),
    'new words': ('a tuba', 'a yoga block', 'the striped chair', 'a lava rock', 'a velvet sofa'),
}


def timings(path: Path | None, config: Config) -> Iterator[str]:
    """On copies of a graph file, or else of simulated rooms that look like their classes."""
    graph = tiled(SceneGraph.load(path) if path else _simulated())
    search(replace(graph), 'a kazoo next to a chair', config=config)  # loads the model

    def cost(phrase: str) -> tuple[float, float]:
        wall, cpu = time.perf_counter(), time.process_time()
        search(graph, phrase, config=config)
        return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)

    yield f'{len(graph.nodes)} nodes, {len(graph.edges)} edges; the slowest phrase of each kind:'
    for kind, phrases in {'the first search of a graph': ('table',), **PHRASES}.items():
        wall, cpu = np.max([cost(phrase) for phrase in phrases], axis=0)
        yield f'  {kind}: {wall:.0f} ms, with {cpu:.0f} ms of CPU time'


def _simulated() -> SceneGraph:
    graph, table = hall(10), class_table()
    looks = dict(zip(table.labels, table.embeddings, strict=True))
    return replace(graph, nodes=[replace(n, embedding=looks.get(n.label)) for n in graph.nodes])
