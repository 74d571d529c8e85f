"""The page of an evaluation: figures, plots and the worst cases."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from scene_graph_ros.evaluation.metrics import METRICS, Difference
from scene_graph_ros.evaluation.objects import objects_of, pair_up
from scene_graph_ros.evaluation.runs import Run
from scene_graph_ros.evaluation.scoring import Result
from scene_graph_ros.files import as_jpeg
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.report.plans import Plan
from scene_graph_ros.report.viewer import rendered

MISSED, SPARE, MISNAMED = (220, 40, 40), (240, 140, 0), (150, 60, 220)
PLOT = 520, 130  # the inside of a plot


def evaluation_page(run: Run, changes: Sequence[Difference], title: str) -> str:
    return rendered(
        'evaluation.html',
        title=title,
        run=run,
        metrics={n: m for n, m in METRICS.items() if any(n in r.figures for r in run.recordings)},
        changes={(one.recording, one.metric): one for one in changes},
        regressions=[one for one in changes if one.regressed],
        plot=_plot,
        plan=_plan,
        scenes=[],
    )


def _plot(series: Sequence[tuple[float, float]]) -> dict[str, Any]:
    """Its points in the plot's own units, and the ends of its axes."""
    points = np.array(series)
    low, high = points.min(axis=0) * (1, 0), points.max(axis=0) * (1, 1.1)
    placed = (points - low) / (high - low).clip(1e-9) * (PLOT[0], -PLOT[1]) + (0, PLOT[1])
    return {'points': placed.round(1).tolist(), 'low': low.tolist(), 'high': high.tolist()}


def _plan(result: Result) -> str:
    """One graph from above, with where the other differs. Empty if there is nothing to draw."""
    graphs = {name: SceneGraph.from_dict(data) for name, data in result.graphs.items()}
    if not any(node.box for graph in graphs.values() for node in graph.nodes):
        return ''
    (first, ours), (second, theirs) = graphs.items()
    caption = f'Red: only in {second}. Orange: only in {first}.\nPurple: named otherwise.'
    plan = Plan([ours, theirs], 620, caption)
    pairs = pair_up(objects_of(ours), objects_of(theirs), False)
    plan.room(theirs)
    for node in objects_of(ours):
        other = theirs.node(pairs[node.id]) if node.id in pairs else None
        if other is None or not (node.label == other.label or node.kind.akin(other.kind)):
            plan.outline(node, MISNAMED if other else SPARE)
    for node in (node for node in objects_of(theirs) if node.id not in pairs.values()):
        plan.outline(node, MISSED, 3)
    plan.labels(theirs.nodes)
    return as_jpeg(np.array(plan.picture()))
