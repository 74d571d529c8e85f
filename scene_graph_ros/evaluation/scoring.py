"""Every figure of one recording, with the pictures of its worst cases."""

import heapq
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, first_line, log
from scene_graph_ros.evaluation import consistency, truth
from scene_graph_ros.evaluation.metrics import METRICS
from scene_graph_ros.evaluation.objects import Score
from scene_graph_ros.files import as_jpeg
from scene_graph_ros.graph.formats import read_graph
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.recordings.recording import Recording

LOOKS, VIEWS, WORST = 10, 30, 3
FIRST_PART = 0.6


class Result(BaseModel):
    """`error` is empty unless the recording could not be scored. Pictures are base64 JPEG."""

    name: str
    error: str = ''
    figures: dict[str, float] = {}
    predicates: dict[str, Score] = {}
    series: dict[str, list[tuple[float, float]]] = {}
    notes: list[str] = []
    pictures: dict[str, str] = {}
    graphs: dict[str, dict[str, Any]] = {}  # ours and what it was compared with, as boxes


def scored(name: str, path: Path, true_graph: Path | None, config: Config) -> Result:
    """Score one recording. A failure is returned in the result's `error`, and is not raised."""
    try:
        return _Scoring(name, path, config).run(read_graph(true_graph) if true_graph else None)
    except InputError as error:
        return Result(name=name, error=' '.join(str(error).split()))
    except Exception as error:
        log.exception('internal error; please report it')
        return Result(name=name, error=f'internal error: {first_line(error)}')


class _Scoring:
    def __init__(self, name: str, path: Path, config: Config) -> None:
        self._path, self._config, self._result = path, config, Result(name=name)
        with Recording(path, config.input) as recording:
            first = next(iter(recording))
            self._count, self._timed = recording.count, recording.synchronizer is not None
        self._colored = isinstance(first, Frame) and recording.has_color
        self._mapper = Mapper(config, colored=self._colored)

    def run(self, true: SceneGraph | None) -> Result:
        result, graphs = self._result, self._mapped(lambda _: True, LOOKS if true else 1)
        if true:
            self._against(graphs, true)
        if self._colored:
            self._views()
        if self._count >= 4:
            halves = [self._mapped(lambda n, odd=odd: n % 2 == odd)[-1] for odd in (0, 1)]  # type: ignore[misc]
            result.figures |= consistency.agreement(*halves)
            if not true:
                self._keep({'the even frames': halves[0], 'the odd frames': halves[1]})
            cut = FIRST_PART * self._count
            parts = self._mapped(lambda n: n < cut)[-1], self._mapped(lambda n: n >= cut)[-1]
            figures, why = consistency.localization(*parts, self._config)
            result.figures |= figures
            result.notes += [f'The last part is not localized in the first: {why}'] * bool(why)
        if self._timed:
            delays, result.figures['dropped frames'] = consistency.in_real_time(
                self._path, self._config
            )
            result.series['latency of each graph, ms'] = list(enumerate(delays))
            for name, share in (('latency', 0.5), ('latency p95', 0.95)) if delays else ():
                result.figures[name] = float(np.quantile(delays, share))
        result.figures = {name: result.figures[name] for name in METRICS if name in result.figures}
        return result

    def _mapped(self, wanted: Callable[[int], bool], looks: int = 1) -> list[SceneGraph]:
        """Map the scans whose numbers are `wanted`, and return `looks` graphs along the way."""
        self._mapper.reset()
        graphs, step = [], -(-self._count // looks)
        with Recording(self._path, self._config.input) as recording:
            for number, scan in enumerate(recording):
                self._mapper.frame_id = recording.frame_id
                if number and number % step == 0:
                    graphs.append(self._mapper.graph())
                if wanted(number):
                    self._mapper.add(scan)
        health, result = recording.health, self._result
        if 'unusable frames' not in result.figures:
            result.figures['unusable frames'] = max(1 - health.scans / self._count, 0)
            result.notes += health.notes.values()
            result.notes += [
                f'Skipped {n} ({why}): {health.advice.get(why, "")}'
                for why, n in health.dropped.items()
            ]
        return [*graphs, self._mapper.graph()]

    def _against(self, graphs: list[SceneGraph], true: SceneGraph) -> None:
        graph, result = graphs[-1], self._result
        true.check_frame(graph.frame_id, 'true graph')
        if not any(node.box for node in true.nodes):
            raise InputError('the true graph has no boxes, so nothing can be matched to it')
        result.figures |= truth.object_figures(graph, true) | truth.ranked_figures(
            graph, true, self._config
        )
        if true.edges:
            result.predicates = truth.predicate_scores(graph, true)
            total = Score.total([Score(0, 0, 0), *result.predicates.values()])
            result.figures |= {'edge precision': total.precision, 'edge recall': total.recall}
        if (stability := truth.id_stability(graphs, true)) is not None:
            result.figures['id stability'] = stability
        self._keep({'ours': graph, 'the truth': true})

    def _keep(self, graphs: dict[str, SceneGraph]) -> None:
        for name, graph in graphs.items():
            self._result.graphs[name] = SceneGraph(
                [Node(n.id, n.label, n.box) for n in graph.nodes]
            ).to_dict()

    def _views(self) -> None:
        rows, worst, result = [], list[consistency.LaterView](), self._result
        with Recording(self._path, self._config.input) as recording:
            frames = (scan for scan in recording if isinstance(scan, Frame))
            for one in consistency.predictions(frames, -(-self._count // VIEWS), self._config):
                rows.append(one[:3])
                worst = heapq.nsmallest(WORST, [*worst, one], key=lambda view: view.psnr)
        if rows:
            _, ours, still = np.mean(rows, axis=0).tolist()
            result.figures |= {'view psnr': ours, 'view gain': ours - still}
            result.series['PSNR of each predicted frame, dB'] = [row[:2] for row in rows]
            result.pictures = {
                f'Frame {v.number}, {v.psnr:.1f} dB': as_jpeg(v.picture) for v in worst
            }
