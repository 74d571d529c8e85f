"""`scene-graph merge`."""

from pathlib import Path

from scene_graph_ros.cli.jobs.places import describe_pose, is_saved
from scene_graph_ros.cli.jobs.replay import mapped
from scene_graph_ros.cli.output import Job, Output
from scene_graph_ros.config import Config
from scene_graph_ros.localization.merging import merge_maps
from scene_graph_ros.mapping.corrections.saved import CLOUD_FILE, GRAPH_FILE, MAP_FILE, SavedMap
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.mapping.saving.grid_files import GRID_FILES, grid_to_save, write_grid
from scene_graph_ros.mapping.saving.ply import labelled_ply
from scene_graph_ros.report.places import MATCH_FILES, draw_alignment, write_matches

FILES = (MAP_FILE, GRAPH_FILE, CLOUD_FILE, *GRID_FILES, *MATCH_FILES)


def merge_to(first: Path, second: Path, out: Output, config: Config) -> None:
    """Neither input is changed."""
    kept = SavedMap.required_file(first)
    later = SavedMap.required_file(second) if is_saved(second) else second
    with out.draft(Job('merge', FILES, later, [kept], recorded=True)) as draft:
        mapper = _resumed(kept, config)
        other = _resumed(later, config) if is_saved(second) else mapped(second, config).mapper
        before, visit = mapper.graph(), other.graph()
        match = merge_maps(mapper, other)
        mapper.save(draft / MAP_FILE)
        (graph := mapper.graph()).save(draft / GRAPH_FILE)
        (draft / CLOUD_FILE).write_bytes(labelled_ply(*mapper.cloud()))
        write_grid(grid_to_save(mapper), draft / GRID_FILES[0])
        write_matches([match], draft / 'matches.json')
        draw_alignment(match, visit, before, draft / 'alignment.png')
    describe_pose(match)
    same = {node.id for node in before.nodes} & {node.id for node in graph.nodes}
    print(
        f'{len(graph.nodes)} nodes in {(out.folder / GRAPH_FILE).resolve()}; {len(same)} of the '
        f"first map's {len(before.nodes)} keep their ids"
    )
    for outcome in mapper.corrections():
        print(f'Correction {outcome}')


def _resumed(path: Path, config: Config) -> Mapper:
    mapper = Mapper(config, lazy=True)
    mapper.resume(path)
    return mapper
