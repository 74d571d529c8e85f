"""The mapper on real, marked rooms, and what each of its rules adds there."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from scene_graph_ros.config import Config
from scene_graph_ros.mapping.mapper import Mapper, Stages
from scene_graph_ros.mapping.naming.classifier import ClassifierParams
from scene_graph_ros.mapping.objects.affinity import AffinityParams
from scene_graph_ros.mapping.objects.clustering import ClusterParams
from scene_graph_ros.mapping.objects.segmentation import SegmentParams
from scene_graph_ros.mapping.replay import replay
from scene_graph_ros.mapping.scene import Scene
from scene_graph_ros.research.marked_rooms import MarkedRoom, marked_rooms, summary

PRIORS = (
    'varied', 'parent', 'context', 'rarity', 'oversize', 'rise', 'flush', 'depicted', 'topless',
    'wall', 'bare', 'on_level', 'askew', 'machine', 'mounted', 'afloat',
)  # fmt: skip


def mapped(room: MarkedRoom, config: Config) -> Mapper:
    with room.open(config) as recording:
        return replay(recording, config).mapper


def scored(room: MarkedRoom, scene: Scene) -> Counter[str]:
    points, _, ids = scene.cloud()
    return room.score({i: one.node.label for i, one in scene.tracker.objects.items()}, points, ids)


def rooms(path: Path | None, config: Config) -> Iterator[str]:
    """Each room's figures. Then each saved map is divided again, with one rule off at a time."""
    total, ablated = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for room in marked_rooms(path):
        mapper = mapped(room, config)
        total += (counts := scored(room, mapper.scene))
        yield f'{room.name}, {counts["things"]} things: {summary(counts)}'
        with tempfile.TemporaryDirectory() as folder:
            mapper.save(saved := Path(folder, 'map.npz'))
            for name, stages in _ablations():
                (again := Mapper(config, stages=stages)).resume(saved)
                again.scene.regroup()
                ablated[name] += scored(room, again.scene)
    yield f'All, {total["things"]} things: {summary(total)}'
    yield from (f'  {name}: {summary(counts)}' for name, counts in ablated.items())


def _ablations() -> Iterator[tuple[str, Stages]]:
    yield 'divided again in one go', Stages()
    for name in PRIORS:
        yield f'without {name}', Stages(classifier=ClassifierParams()._replace(**{name: 0.0}))
    for name in AffinityParams._fields[1:]:
        cluster = ClusterParams(AffinityParams()._replace(**{name: 0.0}))
        yield f'without {name}', Stages(segments=replace(SegmentParams(), cluster=cluster))
