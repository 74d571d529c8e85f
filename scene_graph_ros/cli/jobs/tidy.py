"""`scene-graph tidy`."""

import tempfile
from pathlib import Path

from scene_graph_ros.cli.jobs.imagine import show_tidied, staged
from scene_graph_ros.cli.output import Job, Output
from scene_graph_ros.config import Config
from scene_graph_ros.errors import log
from scene_graph_ros.geometry.poses import invert
from scene_graph_ros.graph.formats import read_graph
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.planning.tidying.restoring.comparison import OtherRoom
from scene_graph_ros.planning.tidying.restoring.memory import TidyMemory
from scene_graph_ros.planning.tidying.tidier import tidy
from scene_graph_ros.report.goal import GOAL_FILES, write_goal


def remember(path: Path, overwrite: bool) -> None:
    graph, memory = read_graph(path), TidyMemory.beside(path)
    job = Job('tidy --remember', [memory.path.name], path, recorded=True)
    with Output(path.parent, overwrite).in_place(job):
        print(memory.remember(graph))


def tidy_to(
    path: Path, household: Path | None, like: Path | None, seed: int, out: Output, config: Config
) -> None:
    """`like` is a graph of the room when it was tidy; by default, the one that was remembered."""
    if like is None and (kept := TidyMemory.beside(path).path).exists():
        print(f'Restoring the room that {kept} remembers')
        like = kept
    with out.draft(Job('tidy', GOAL_FILES, path, [household, like])) as draft:
        graph, remembered = read_graph(path), read_graph(like) if like else None
        try:
            goal = tidy(graph, household, seed, config, remembered)
        except OtherRoom:
            if not remembered or not (aligned := _in_frame_of(graph, remembered, config)):
                raise
            log.warning(f'{like} is in another frame, so it was aligned with {path} first')
            goal = tidy(graph, household, seed, config, aligned)
        write_goal(goal := staged(goal, path, config), draft, f'{path.name}, tidied', config)
    show_tidied(goal, out.folder)


def _in_frame_of(graph: SceneGraph, remembered: SceneGraph, config: Config) -> SceneGraph | None:
    """None unless localization verifies that it is the same room."""
    from scene_graph_ros.localization.changes import in_frame
    from scene_graph_ros.localization.places import Places

    with tempfile.TemporaryDirectory() as folder, Places(Path(folder, 'db'), config) as places:
        places.add('tidy', remembered)
        poses = [m.map_T_query for m in places.localize(graph) if m.map_T_query is not None]
    return in_frame(remembered, invert(poses[0])) if poses else None
