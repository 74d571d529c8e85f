"""The service that corrects the live map."""

from collections.abc import Callable
from typing import Any

from scene_graph_ros import msg, srv
from scene_graph_ros.geometry.poses import yaw_of
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.language.references import Resolver
from scene_graph_ros.mapping.live import LiveMap
from scene_graph_ros.nodes.convert import pose_of, xyz_of


class Correct:
    """Answers `srv.Correct`. Nodes that it describes in words are looked up in the last graph."""

    def __init__(self, live: Callable[[], LiveMap], newest: Callable[[], SceneGraph]) -> None:
        self._live, self._newest = live, newest

    def __call__(self, request: srv.Correct.Request, response: srv.Correct.Response) -> None:
        live = self._live()
        if plain(request.op) != 'list':
            outcome = live.correct(self._correction(request))
            response.message, response.ids = str(outcome), list(outcome.ids)
        response.corrections = [
            msg.Correction(**{**one._asdict(), 'ids': list(one.ids)}) for one in live.corrections()
        ]

    def _correction(self, request: srv.Correct.Request) -> dict[str, Any]:
        correction = {key: getattr(request, key) for key in ('op', 'label', 'predicate', 'number')}
        correction['nodes'] = Resolver(self._newest()).ids(request.nodes)
        if request.label:
            correction['teach'] = request.teach
        if any(normal := xyz_of(request.normal)):
            correction |= {'point': xyz_of(request.point), 'normal': normal}
        if any(xyz_of(request.box.size)):
            world_T_box = pose_of(request.box.pose, 'the box')
            correction['box'] = {
                'center': world_T_box[:3, 3].tolist(),
                'size': xyz_of(request.box.size),
                'yaw': yaw_of(world_T_box),
            }
        return correction
