"""The moves that tidying proposes in real, marked rooms, with what each thing really is."""

from collections.abc import Iterator
from pathlib import Path

from scipy.spatial import KDTree

from scene_graph_ros.config import Config
from scene_graph_ros.files import make_folder
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.planning.tidying.tidier import tidy
from scene_graph_ros.research.marked_rooms import REACH, MarkedRoom, marked_rooms
from scene_graph_ros.research.tables.rooms import mapped


def table(path: Path | None, folder: Path, config: Config) -> Iterator[str]:
    """Each room's map is kept as `folder`/ROOM/graph.json, and made only if it is not there."""
    for room in marked_rooms(path):
        if not (file := folder / room.name / 'graph.json').exists():
            make_folder(file.parent)
            mapped(room, config).graph().save(file)
        goal = tidy(graph := SceneGraph.load(file), config=config)
        yield f'{room.name}: {len(goal.steps)} moves'
        for step in goal.steps:
            thing, place = (_marked(graph.node(step.edit[k]), room) for k in ('subject', 'object'))
            yield f'  {step.text}: {step.reason}'
            yield f'    the thing is marked as {thing}, and the place as {place}'
        yield from (f'  Left: {note}' for note in goal.notes)


def _marked(node: Node, room: MarkedRoom) -> str:
    """The names of up to three things that have at least half of their marks on it."""
    if node.points is None or node.kind.structural:
        return node.label
    tree, things = KDTree(node.points), room.reference.objects
    gaps = [(sorted(tree.query(one.points)[0])[len(one.points) // 2], one) for one in things]
    names = [
        one.labels[0] for gap, one in sorted(gaps, key=lambda pair: pair[0]) if gap < REACH / 2
    ]
    return ' or '.join(list(dict.fromkeys(names))[:3]) or 'nothing'
