"""An LDI without some of the frame's things, for `ldi --hide` and for live passthrough."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import (
    ColorImage,
    DisparityImage,
    Mask,
    Raster,
)
from scene_graph_ros.graph.bearing import false_loads
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.language.references import Resolver
from scene_graph_ros.nets.blas import one_blas_thread
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.keyframes import KeptFrame, SourceFrames, at_most
from scene_graph_ros.rendering.ldi.building import build_ldi
from scene_graph_ros.rendering.ldi.image import ROOM, Ldi
from scene_graph_ros.rendering.ldi.instances import find_instances
from scene_graph_ros.rendering.ldi.repair import repaired
from scene_graph_ros.rendering.ldi.sheets import Canvas, Instances
from scene_graph_ros.rendering.prediction import predict
from scene_graph_ros.rendering.removal.bare.contents import contents_of, outlined
from scene_graph_ros.rendering.removal.bare.room import bare_room
from scene_graph_ros.rendering.removal.bare.shell import Face, faces_of, shell_of
from scene_graph_ros.rendering.removal.blemishes import MISSED, blemishes
from scene_graph_ros.rendering.removal.outlines.masking import Outline, outliner
from scene_graph_ros.rendering.removal.remover import remove
from scene_graph_ros.rendering.removal.seeds import Seeds, seeded, seeds_of_mask, things_of_nodes
from scene_graph_ros.sensors.frame import Frame

LIVE_VIEWS = 12  # keyframes that are asked, live, what they saw behind a thing
# Live, what replaces a thing is worked out on an image with a side of this many pixels. The whole
# room is more to fill, but its bare walls have less detail.
LIVE_SIDE, LIVE_ROOM_SIDE = 320, 192


class Hidden(NamedTuple):
    """The LDI, and the label of each thing that was in view and is gone, by id.

    `blemishes` is as for a goal image. Live, it is not measured.
    """

    ldi: Ldi
    gone: dict[int, str]
    blemishes: float = 0.0


def nodes_named(graph: SceneGraph, names: Sequence[int | str], strict: bool = True) -> list[Node]:
    """The objects that ids and words name, with all that they carry, which would otherwise float.

    With `strict`, words that fit nothing and are not a class are a misspelling.
    """
    ids = {name for name in names if not isinstance(name, str)}
    for name in (name for name in names if isinstance(name, str)):
        with nullcontext() if strict else suppress(InputError):
            ids |= {node.id for node in Resolver(graph).every(name)}
    ids -= {node.id for node in graph.nodes if node.kind.structural}
    supports, holders = graph.supports(), ids
    while loads := {i for i, edge in supports.items() if edge.object in holders} - ids:
        holders = loads.difference(*(false_loads(graph, n) for n in graph.nodes if n.id in holders))
        ids = ids | holders
    return [node for node in graph.nodes if node.id in ids and not node.kind.structural]


class Hider:
    """One frame. `live` trades the network's outlines and a thorough fill for speed,
    and works on an image of at most `side` pixels.
    """

    def __init__(
        self,
        frame: Frame,
        graph: SceneGraph | None,
        config: Config,
        live: bool = False,
        side: int = LIVE_SIDE,
    ) -> None:
        if frame.color is None:
            raise InputError('hiding needs a colour image; give the frame one, or set input.color')
        self._foreground = None
        if frame.color_only:
            depth, self._foreground, _ = predict(frame, config)
            frame = replace(frame, depth=depth)
        if not frame.depth.any() or (
            graph and (frame.world_T_camera is None or not frame.measured)
        ):
            build_ldi(frame, graph=graph, config=config)  # it raises, and says what is missing
        self._whole, self._graph, self._config, self._live = frame, graph, config, live
        # Without a graph, ids are those of the LDI's segments, which depend on the size.
        shrink = live and (graph or frame.masks) and self._foreground is None
        self._frame = at_most(frame, side) if shrink else frame
        self._color = np.asarray(self._frame.color)
        self._front = repaired(self._color, self._frame.depth, self._frame.camera.fx)

    @one_blas_thread()
    def without(self, names: Sequence[int | str], views: Sequence[KeptFrame] = ()) -> Hidden:
        """Ids and words name nodes of the graph, or else the objects that its LDI would have."""
        graph, things, labels = self._graph or SceneGraph(), dict[int, Seeds](), dict[int, str]()
        wanted = set[int]()
        if self._graph:
            nodes = [node for node in nodes_named(graph, names, not self._live) if node.box]
            wanted = {node.id for node in nodes}
            things = things_of_nodes(self._frame, graph, nodes)
            labels = {i: graph.node(i).label for i in things}
            known = {node.id for node in graph.nodes}
            names = [name for name in names if not isinstance(name, str) and name not in known]
        if names:
            instances = self._instances()
            ids, seen = (
                self._enlarged(instances.cores),
                [Node(*one) for one in instances.labels.items()],
            )
            for node in nodes_named(SceneGraph(seen), names, not self._live):
                if (own := ids == node.id).any():
                    things[node.id], labels[node.id] = seeds_of_mask(own, ids != ROOM), node.label
        if not things:
            nothing = np.zeros_like(self._front, bool)
            return Hidden(
                self._ldi(self._color, self._front, nothing, graph), {}, MISSED * len(wanted)
            )
        outline = Outline if self._live else outliner(self._config)
        masks = [outline(self._color, self._front, seeds).whole for seeds in things.values()]
        color, disparity, hole = remove(
            self._frame, self._front, [*things.values()], masks, self._config, views, self._live
        )
        gone = {i: labels[i] for i, mask in zip(things, masks, strict=True) if mask.any()}
        rest = graph.among([node.id for node in graph.nodes if node.id not in gone])
        found = 0.0 if self._live else blemishes(color, hole, seeded([*things.values()]))
        found += MISSED * len(wanted - gone.keys())
        return Hidden(self._ldi(color, disparity, hole, rest), gone, found)

    @one_blas_thread()
    def room(self, views: Sequence[KeptFrame] = ()) -> Ldi:
        """The floor, the walls and the ceiling alone, with what lies flat on them.

        Other `views` may show a floor that this frame does not.
        """
        instances = self._instances()
        graph = self._graph or SceneGraph()
        structure = graph.among([node.id for node in graph.nodes if node.kind.structural])
        mapped = faces_of(structure, self._frame) if self._graph else []
        shell = shell_of(self._frame, self._front, mapped or [*map(Face, instances.planes)])
        ids = self._enlarged(instances.cores)
        contents = contents_of(self._frame, self._front, shell, ids, instances.labels)
        if self._graph and not self._live:
            outline = partial(outliner(self._config), self._color, self._front)
            contents = outlined(contents, self._frame, graph, outline)
        others = [view.frame for view in views]
        color, disparity, hole = bare_room(
            self._frame, self._front, shell, contents, others, self._live
        )
        return self._ldi(color, disparity, hole, structure)

    def _instances(self) -> Instances:
        canvas = Canvas.of(self._color, self._front, self._frame.camera)
        found = find_instances(self._frame, canvas, self._graph, self._foreground)
        return found._replace(ids=found.ids[canvas.inner], cores=found.cores[canvas.inner])

    def _enlarged(self, half: Raster) -> Raster:
        height, width = self._front.shape
        return cv2.resize(half, None, None, 2, 2, cv2.INTER_NEAREST)[:height, :width]

    def _ldi(
        self, color: ColorImage, disparity: DisparityImage, invented: Mask, rest: SceneGraph
    ) -> Ldi:
        whole, size = np.asarray(self._whole.color), self._whole.depth.shape[::-1]
        if whole.shape != color.shape:  # outside the hole, only the change of light is enlarged
            invented = cv2.resize(
                invented.view(np.uint8), size, interpolation=cv2.INTER_NEAREST
            ).view(bool)
            lit = cv2.add(whole, cv2.resize(cv2.subtract(color, self._color), size))
            color = cv2.copyTo(cv2.resize(color, size), invented.view(np.uint8), lit)
        changed, depth = (
            cv2.resize(image, size, interpolation=cv2.INTER_NEAREST)
            for image in ((disparity != self._front).view(np.uint8), reciprocal(disparity))
        )
        depth = np.where(invented | (changed > 0), depth, self._whole.depth)
        frame = replace(self._whole, color=color, depth=depth, masks=None)
        layers, graph = self._config.ldi.layers, rest if self._graph else None
        ldi = build_ldi(frame, layers=layers, graph=graph, config=self._config)
        ldi.texels[0, ldi.margin : -ldi.margin, ldi.margin : -ldi.margin, 3][invented] = 255
        return ldi


def hide_live(
    frame: Frame,
    graph: SceneGraph | None,
    names: Sequence[int | str] | None,
    memory: SourceFrames | None,
    config: Config,
) -> Ldi:
    """The LDI of one frame of a stream without these things, or with None, without any."""
    hider = Hider(
        frame, graph, config, live=True, side=LIVE_ROOM_SIDE if names is None else LIVE_SIDE
    )
    if memory:
        memory.keep(frame, live=True)
    if names is None:
        return hider.room()
    return hider.without(names, memory.nearest(frame, LIVE_VIEWS) if memory else ()).ldi
