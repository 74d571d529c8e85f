"""An LDI for the newest frame of a live stream."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, unknown
from scene_graph_ros.geometry.poses import invert
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.language.references import Resolver
from scene_graph_ros.rendering.ldi.building import build_ldi
from scene_graph_ros.rendering.ldi.image import Ldi
from scene_graph_ros.rendering.ldi.memory import Memory
from scene_graph_ros.rendering.removal.hiding import hide_live
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.messages.common import Message
from scene_graph_ros.sensors.newest import Newest
from scene_graph_ros.sensors.topics import Selection


class LiveLayers:
    """One thread calls `feed`. Another may set `graph`, and call `hide`."""

    def __init__(self, config: Config, health: Health) -> None:
        self._config, self._health = config, health
        self.graph: SceneGraph | None = None
        self.frame_id = ''
        self._newest = Newest(config.input, health)
        self._memory = Memory()
        self._hidden: tuple[Sequence[int | str], bool] = (), False

    def hide(self, ids: Sequence[int], labels: Sequence[str], everything: bool) -> None:
        """Replace what is hidden."""
        graph = self.graph or SceneGraph()
        if (ids or labels) and not (self.graph or self._config.input.masks):
            raise InputError('objects have ids and names only while a mapper is running; start one')
        for label in labels if self.graph else ():
            Resolver(graph).every(label)
        if absent := set(ids) - {node.id for node in graph.nodes} if self.graph else None:
            raise InputError(unknown('node', str(min(absent)), [str(n.id) for n in graph.nodes]))
        self._hidden = [*ids, *labels], everything

    def feed(
        self, selection: Selection, messages: Iterable[tuple[str, float, Message]]
    ) -> Ldi | None:
        """The LDI, posed in `frame_id`, if a frame has become complete."""
        if (found := self._newest.feed(selection, messages)) is None:
            return None
        frame, world = found
        if frame.measured:
            self._health.notes.pop('depth', None)
        else:
            self._health.note(
                'depth', f'{selection.color} has no depth topic, so depth is predicted'
            )
        if world.frame != self.frame_id:
            self.frame_id, self._memory = world.frame, Memory()
        graph = self.graph if self.graph and self.graph.frame_id == world.frame_id else None
        hidden, everything = self._hidden
        memory = self._memory if self._config.ldi.memory and not world.fixed else None
        graph, memory = (graph, memory) if frame.measured else (None, None)
        if everything or hidden:
            ldi = hide_live(frame, graph, None if everything else hidden, memory, self._config)
        else:
            layers = self._config.ldi.layers
            ldi = build_ldi(frame, layers=layers, graph=graph, memory=memory, config=self._config)
        if world.level_T_world is None or not frame.measured:
            return ldi
        return replace(ldi, world_T_camera=invert(world.level_T_world) @ frame.world_T_camera)
