"""`scene-graph ldi`."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from scene_graph_ros.cli.output import Job, Output
from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.rendering.frame_choice import choose_frame
from scene_graph_ros.rendering.keyframes import KeptFrame
from scene_graph_ros.rendering.ldi.building import build_ldi
from scene_graph_ros.rendering.ldi.image import Ldi
from scene_graph_ros.rendering.ldi.memory import Memory
from scene_graph_ros.rendering.removal.bare.shell import room_in_view
from scene_graph_ros.rendering.removal.hiding import Hidden, Hider, nodes_named
from scene_graph_ros.rendering.sight import Alteration, fitness
from scene_graph_ros.report.layers import LDI_FILES, write_ldi
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.recordings.pairs import read_pair
from scene_graph_ros.sensors.recordings.photos import SUFFIXES, read_photo
from scene_graph_ros.sensors.recordings.recording import Recording

EVERYTHING = 'all'
Names = Sequence[int | str]


def ldi_to(
    source: Path,
    depth: Path | None,
    out: Output,
    number: int | None,
    graph: Path | None,
    hide: Sequence[str],
    config: Config,
) -> None:
    with out.draft(Job('ldi', LDI_FILES, source, [depth, graph], recorded=True)) as draft:
        nodes = SceneGraph.load(graph) if graph else None
        names = [int(name) if re.fullmatch(r'-?\d{1,19}', name) else name for name in hide]
        if depth or source.suffix.lower() in SUFFIXES:
            frame = read_pair(source, depth, config.input) if depth else read_photo(source, config)
            ldi = (
                _hidden_in_frame(frame, names, nodes, config)
                if names
                else build_ldi(frame, layers=config.ldi.layers, graph=nodes, config=config)
            )
        elif source.suffix.lower() == '.npz':
            ldi = _hidden_in_file(Ldi.load(source), names, nodes, config)
        elif names:
            ldi = _hidden_in_recording(source, number, nodes, names, config)
        else:
            ldi = from_recording(source, number, nodes, config)
        write_ldi(ldi, draft, config.hmd)
    print(f'{len(ldi.disparity)} layers of {ldi.camera.width}x{ldi.camera.height}', end='')
    print(''.join(f', {label} {i}' for i, label in ldi.labels.items()))
    if not ldi.measured:
        print('Its depth is predicted from colour, so distances are rough')
    print(f'Wrote {", ".join(LDI_FILES)} in {out.folder.resolve()}')


def from_recording(path: Path, number: int | None, graph: SceneGraph | None, config: Config) -> Ldi:
    """The LDI of one frame, by default the middle one, with a memory of those before it."""
    memory, count = Memory() if config.ldi.memory else None, 0
    with Recording(path, config.input, depthless=True) as recording:
        number = recording.count // 2 if number is None else number
        for count, frame in enumerate(recording.frames(), start=1):
            memory = memory if frame.measured else None
            if count > number:
                if graph:
                    graph.check_frame(recording.frame_id)
                return build_ldi(
                    frame, layers=config.ldi.layers, graph=graph, memory=memory, config=config
                )
            if memory and frame.color is not None:
                memory.add(frame)
    raise InputError(f'{path} has {count} usable frames; give --frame from 0 to {count - 1}')


def _hidden_in_recording(
    path: Path, number: int | None, graph: SceneGraph | None, names: Names, config: Config
) -> Ldi:
    """By default in the frame that shows those things best, or the most of the bare room."""
    nodes = [] if _is_all(names) or not graph else nodes_named(graph, names)
    if changes := [Alteration(node, None) for node in nodes if node.box]:
        worth = partial(_share_hidden, changes)
    elif graph and _is_all(names):
        worth = partial(room_in_view, graph)
    else:  # with no graph, ids are those that the middle frame's LDI has
        worth = None
    choice = choose_frame(path, graph, worth, number, config)
    views = choice.keyframes.kept

    def draw(frame: Frame) -> Hidden:
        return _drawn(Hider(frame, graph, config), names, views)

    number, hidden = choice.neatest(draw)
    print(f'Shown in frame {number}')
    return _reported(hidden, names, graph, choice.advice if changes else '')


def _share_hidden(changes: Sequence[Alteration], frame: Frame) -> float:
    """Words may name more things than any one frame shows."""
    return sum(fitness(frame, [change]) for change in changes)


def _hidden_in_frame(frame: Frame, names: Names, graph: SceneGraph | None, config: Config) -> Ldi:
    return _reported(_drawn(Hider(frame, graph, config), names), names, graph)


def _drawn(hider: Hider, names: Names, views: Sequence[KeptFrame] = ()) -> Hidden:
    return Hidden(hider.room(views), {}) if _is_all(names) else hider.without(names, views)


def _reported(hidden: Hidden, names: Names, graph: SceneGraph | None, advice: str = '') -> Ldi:
    if not _is_all(names):
        _report(hidden.gone, names, graph, advice)
    return hidden.ldi


def _hidden_in_file(ldi: Ldi, names: Names, graph: SceneGraph | None, config: Config) -> Ldi:
    """Object layers are dropped as they are. Any other LDI is built again from its front layer."""
    if not names:
        return ldi
    if ldi.ids is None:
        rgba, depth = (
            image[ldi.margin : -ldi.margin, ldi.margin : -ldi.margin] for image in ldi.layer(0)
        )
        where = {
            name: getattr(ldi, name) for name in ('camera', 'world_T_camera', 'stamp', 'measured')
        }
        frame = Frame(color=rgba[..., :3], depth=depth, **where)
        return _hidden_in_frame(frame, names, graph, config)
    if _is_all(names):
        return ldi.room()
    rest = ldi.hide(*names, graph=graph)
    before, after = (
        set(np.unique(np.asarray(one.ids)[one.disparity > 0]).tolist()) for one in (ldi, rest)
    )
    _report({i: ldi.labels[i] for i in sorted(before - after)}, names, graph, '')
    return rest


def _report(gone: dict[int, str], names: Names, graph: SceneGraph | None, advice: str) -> None:
    """Say what each name has hidden, or refuse one that has hidden nothing."""
    graph = graph or SceneGraph([Node(i, label) for i, label in gone.items()])
    for name in names:
        named = {name, *(node.id for node in nodes_named(graph, [name], strict=False))}
        if not (own := [f'{label} {i}' for i, label in gone.items() if i in named]):
            raise InputError(f'{name!r} is not in view; {advice or "names come from --graph"}')
        print(f'Hid {name}: {", ".join(own)}')


def _is_all(names: Names) -> bool:
    return any(str(name).lower() == EVERYTHING for name in names)
