"""The files that a replay leaves."""

from collections.abc import Mapping
from pathlib import Path

import yaml

from scene_graph_ros.mapping.replay import Replay
from scene_graph_ros.mapping.saving.grid_files import GRID_FILES, grid_to_save, write_grid
from scene_graph_ros.mapping.saving.ply import labelled_ply
from scene_graph_ros.report.page import render_page

MAP_FILES = ('graph.json', 'settings.yaml', 'cloud.ply', 'report.html', *GRID_FILES)


def write_outputs(
    result: Replay,
    folder: Path,
    title: str,
    score: str = '',
    ldi: Path | None = None,
    links: Mapping[str, str] = {},
) -> None:
    """Write the `MAP_FILES`. The report also shows the pictures in the folder `ldi`."""
    cloud = result.mapper.cloud()
    result.graph.save(folder / 'graph.json')
    write_grid(grid_to_save(result.mapper), folder / GRID_FILES[0])
    settings = yaml.safe_dump(result.config.model_dump(), sort_keys=False, allow_unicode=True)
    (folder / 'settings.yaml').write_text(settings, 'utf-8')
    (folder / 'cloud.ply').write_bytes(labelled_ply(*cloud))
    (folder / 'report.html').write_text(
        render_page(result, cloud, title, score, ldi, links), 'utf-8', 'replace'
    )
