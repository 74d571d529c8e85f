"""The mapper's services for localization: `export` and `merge`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from scene_graph_ros import srv
from scene_graph_ros.config import Config
from scene_graph_ros.localization.merging import merge_maps
from scene_graph_ros.localization.place_map import PlaceMap
from scene_graph_ros.mapping.live import LiveMap
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.mapping.saving.archive import Archive
from scene_graph_ros.mapping.saving.grid_files import grid_to_save
from scene_graph_ros.names import check_file_name
from scene_graph_ros.nodes.base.services import Services
from scene_graph_ros.nodes.convert.matches import fill_export, match_message


class MapServices:
    def __init__(self, services: Services, config: Config, live: Callable[[], LiveMap]) -> None:
        self._config, self._live = config, live
        services.serve(srv.Export, 'export', self._export)
        services.serve(srv.Merge, 'merge', self._merge)

    def _export(self, request: srv.Export.Request, response: srv.Export.Response) -> None:
        with self._live().paused() as mapper:
            place = PlaceMap.of(mapper)
        fill_export(response, replace(place, keyframes=place.keyframes[-request.keyframes :]))

    def _merge(self, request: srv.Merge.Request, response: srv.Merge.Response) -> None:
        """Merge the live map into a saved one. Both are copied first, so mapping goes on."""
        check_file_name(request.name, 'a saved map')
        archive = Archive(self._config.node.data_dir)
        saved = archive.find(request.into)
        first, second = (Mapper(self._config, lazy=True) for _ in range(2))
        first.resume(saved.path)
        with TemporaryDirectory() as folder:
            with self._live().paused() as mapper:
                mapper.save(copy := Path(folder, 'live.npz'))
            second.resume(copy)
        response.match = match_message(replace(merge_maps(first, second), name=request.into))
        merged = first.graph(), first.snapshot(), grid_to_save(first)
        response.message = f'saved {archive.save(request.name, request.overwrite, *merged)}'
