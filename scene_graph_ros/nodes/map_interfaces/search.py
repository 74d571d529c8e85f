"""The search service."""

from collections.abc import Callable

from scene_graph_ros import srv
from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.language.questions import question_of
from scene_graph_ros.language.search import index_of
from scene_graph_ros.nodes.convert import node_message
from scene_graph_ros.sensors.messages.images import decode_color


class Search:
    """Answers `srv.Search` from the newest graph. It may load a model, so give it its own queue."""

    def __init__(self, newest: Callable[[], SceneGraph], config: Config) -> None:
        self._newest, self._config = newest, config

    def __call__(self, request: srv.Search.Request, response: srv.Search.Response) -> None:
        if bool(request.text.strip()) == bool(request.picture.data):
            raise InputError('give either text or a picture')
        index = index_of(self._newest(), self._config)
        if request.picture.data:
            asked, matches = 'the picture', index.search(decode_color(request.picture), request.top)
        else:
            asked = question_of(request.text, index).reading
            matches = index.search(request.text, request.top)
        response.nodes = [node_message(match.node) for match in matches]
        response.scores = [match.score for match in matches]
        response.message = f'{"matches for" if matches else "nothing here fits"} {asked}'
