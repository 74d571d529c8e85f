"""The report: one page that needs no network."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.mapping.replay import Replay
from scene_graph_ros.nets.device import IN_USE
from scene_graph_ros.report.floor_plan import floor_plans
from scene_graph_ros.report.viewer import LabelledCloud, as_text, rendered, viewed


def render_page(
    result: Replay,
    cloud: LabelledCloud,
    title: str,
    score: str,
    ldi: Path | None,
    links: Mapping[str, str],
) -> str:
    graph, health = result.graph, result.recording.health
    objects = sorted((node for node in graph.nodes if not node.kind.structural), key=_prominence)
    supports, carried = graph.supports(), defaultdict(list)
    for node in objects + [node for node in graph.nodes if node.kind.structural]:
        carried[supports[node.id].object if node.id in supports else None].append(node)
    return rendered(
        'report.html',
        title=title,
        score=score,
        links=links,
        result=result,
        graph=graph,
        health=health,
        device=IN_USE.get(result.config.detector.model),
        objects=objects,
        classes=Counter(node.label for node in objects if node.label != UNNAMED),
        supports=supports,
        carried=carried,
        pictures={i: as_text(jpeg) for i, jpeg in result.mapper.pictures().items()},
        ldi=ldi
        and {
            file.stem: as_text(file.read_bytes())
            for file in (*ldi.glob('*.png'), *ldi.glob('*.webp'))
        },
        colored=result.mapper.scene.colored,
        plans=floor_plans(graph, cloud, result.mapper.scene.grid.size, result.path),
        scenes=[viewed(graph, cloud, result.mapper.scene.grid.size, result.path)],
    )


def _prominence(node: Node) -> tuple[bool, float]:
    return node.label == UNNAMED, -(node.box.volume if node.box else 0)
