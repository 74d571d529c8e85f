"""`scene-graph demo`: every job, on a simulated room."""

import shlex
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml
from rich.progress import track

from scene_graph_ros.catalogue.layouts import layouts
from scene_graph_ros.cli.jobs.imagine import show_tidied, staged
from scene_graph_ros.cli.jobs.ldi import from_recording
from scene_graph_ros.cli.jobs.places import locate, show_matches
from scene_graph_ros.cli.jobs.replay import CONSOLE, mapped, summarize
from scene_graph_ros.cli.output import Job, Output
from scene_graph_ros.config import Config
from scene_graph_ros.errors import Infeasible
from scene_graph_ros.evaluation.objects import objects_of, score_objects
from scene_graph_ros.geometry.poses import yaw_pose
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.localization.place_map import PlaceMap
from scene_graph_ros.localization.places import Match, Places
from scene_graph_ros.mapping.corrections.saved import MAP_FILE
from scene_graph_ros.mapping.replay import Replay
from scene_graph_ros.planning.goal import imagine
from scene_graph_ros.planning.tidying.tidier import tidy
from scene_graph_ros.rendering.goal_image.drawing import GoalImage, goal_image
from scene_graph_ros.rendering.keyframes import SourceFrames
from scene_graph_ros.rendering.sight import OutOfView, changes_of, fitness
from scene_graph_ros.report.goal import GOAL_FILES, PICTURES, edits_picture, write_goal
from scene_graph_ros.report.layers import LDI_FILES, write_ldi
from scene_graph_ros.report.outputs import MAP_FILES, write_outputs
from scene_graph_ros.report.places import MATCH_FILES
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sim.bag import messages, write_bag
from scene_graph_ros.sim.rooms import SimulatedRoom, change_room, layout_of, make_room
from scene_graph_ros.sim.walk import FRAMES, walk

SECOND_FRAMES, OTHER_PLACES = 40, 20
LDI_FRAME = 55  # late in the lap that looks across the room
WAKING = (2.0, -1.0, 0.0), 0.7  # where the room's origin is, for the robot on its second visit
HOUSEHOLD = {'rules': {'stuffed animal': 'sofa'}}
NEW, STAND_IN = 'plant', 'backpack'
LINKS = {
    'An edit, as the camera would see it': 'imagine/report.html',
    'Four edits': 'imagine/edits.png',
    'The room tidied': 'tidy/report.html',
    'A second visit': 'second_visit/alignment.png',
}
FILES = {
    '.': (*MAP_FILES, MAP_FILE, 'bag.truth.json', 'mask_names.yaml'),
    'bag': ('bag.mcap', 'metadata.yaml'),
    'ldi': LDI_FILES,
    'imagine': (*GOAL_FILES, *PICTURES, 'edits.png'),
    'tidy': GOAL_FILES,
    'second_visit': MATCH_FILES,
}


def demo_to(out: Output, seed: int, config: Config) -> None:
    room = make_room(seed)
    names = [str(Path(folder, name)) for folder, files in FILES.items() for name in files]
    with out.draft(Job(f'demo --seed {seed}', names)) as draft:
        frames = list(
            track(
                walk(room, seed),
                'Recording a simulated room',
                FRAMES,
                console=CONSOLE,
            )
        )
        write_bag(draft / 'bag', messages(frames))
        truth = room.graph()
        truth.save(draft / 'bag.truth.json')
        (draft / 'mask_names.yaml').write_text(yaml.safe_dump({i.id: i.label for i in room.items}))
        result = mapped(draft / 'bag', config)
        named, any_name = (score_objects(result.graph, truth, way) for way in (True, False))
        score = f'Against the simulated truth: {named}; {any_name.f1:.2f} whatever the label'
        for folder in FILES:
            (draft / folder).mkdir(exist_ok=True)
        layered = config.changed({'ldi.layers': 'objects'})
        ldi = from_recording(draft / 'bag', LDI_FRAME, result.graph, layered)
        write_ldi(ldi, draft / 'ldi', config.hmd)
        _four_edits(room, result.graph, frames, draft / 'imagine', config)
        write_outputs(result, draft, f'Simulated room {seed}', score, draft / 'ldi', LINKS)
        result.mapper.save(draft / MAP_FILE)
        tidied = staged(tidy(result.graph, HOUSEHOLD, seed, config), draft / 'graph.json', config)
        write_goal(tidied, draft / 'tidy', f'Simulated room {seed}, tidied', config)
        matches = _second_visit(room, result, draft / 'second_visit', config)
    print('\nTidying it:')
    show_tidied(tidied, out.folder / 'tidy')
    print(f'\nFinding it again among {OTHER_PLACES} other rooms, after some changes:')
    show_matches(matches, out.folder / 'second_visit')
    (x, y, z), yaw = np.linalg.inv(yaw_pose(*WAKING))[:3, 3], -np.degrees(WAKING[1])
    print(f'In truth it is at {x:.2f}, {y:.2f}, {z:.2f}, turned {yaw:.1f} degrees')
    print(f'\n{score}')
    summarize(result, out.folder)
    opening = shlex.join([_program(), 'editor', str(out.folder)])
    print(f'To search, correct and edit it in the browser: {opening}')


def _program() -> str:
    """`make demo` runs in a virtual environment that the user's shell has not entered."""
    own = Path(sys.prefix, 'bin', 'scene-graph')
    if not own.is_file():
        return 'scene-graph'
    return str(own.relative_to(Path.cwd()) if own.is_relative_to(Path.cwd()) else own)


def _four_edits(
    room: SimulatedRoom, graph: SceneGraph, frames: list[Frame], out: Path, config: Config
) -> None:
    """A report of a move, and a sheet of it beside a removal, a replacement and an addition."""
    memory = SourceFrames()
    for frame in frames:
        memory.keep(frame)
    supports = graph.supports()
    bearing = {edge.object for edge in supports.values()}
    seats = {node.id for node in graph.find('seat')}
    loose = [n for n in objects_of(graph) if n.id in supports and n.id not in bearing]
    loose = [n for n in loose if supports[n.id].object not in seats and max(n.solid.size) < 1]
    unfit = ('furniture', 'trash can')  # for a dining table
    loose.sort(key=lambda n: (n.kind.broad, any(map(n.is_a, unfit)), -n.solid.volume))
    things = [node.id for node in loose[:3]]
    tops = [node.id for node in graph.find('table') + graph.find('floor')]
    wishes = (
        [f'{i} on {top}' for i in things for top in tops if supports[i].object != top],
        [f'remove {i}' for i in things],
        [f'replace {i} with {STAND_IN}' for i in things],
        [f'add {NEW} on {top}' for top in tops],
    )
    images = [image for edits in wishes if (image := _clearest(graph, edits, memory, config))]
    if images:
        write_goal(images[0].goal, out, f'Simulated room {room.seed}', config, images[0])
        edits_picture(images).save(out / 'edits.png')


def _clearest(
    graph: SceneGraph, edits: list[str], memory: SourceFrames, config: Config
) -> GoalImage | None:
    """Of the edits that can be made, the one that some frame shows best."""
    options = []
    for edit in edits:
        with suppress(Infeasible):
            changes = list(changes_of(goal := imagine(graph, [edit], 0, config)))
            options += [(fitness(frame, changes), frame, goal) for frame, _ in memory.kept]
    for _, frame, goal in sorted(options, key=lambda option: -option[0])[:3]:
        with suppress(OutOfView):
            return goal_image(frame, goal, memory=memory, config=config)
    return None


def _second_visit(room: SimulatedRoom, first: Replay, out: Path, config: Config) -> list[Match]:
    graph, mapper, odom_T_room = first.graph, first.mapper, yaw_pose(*WAKING)
    mapper.reset()
    frames = walk(change_room(room, 1), room.seed + 1, frames=SECOND_FRAMES)
    for frame in track(frames, 'Mapping', SECOND_FRAMES, console=CONSOLE):
        mapper.add(replace(frame, masks=None, world_T_camera=odom_T_room @ frame.world_T_camera))
    others = [one for one in layouts()[::6] if one is not layout_of(room.seed)][:OTHER_PLACES]
    with TemporaryDirectory() as folder, Places(Path(folder, 'places.db'), config) as places:
        places.add_all((f'{one.room_type} {i}', one.graph()) for i, one in enumerate(others))
        places.add('the first visit', graph)
        return locate(places, PlaceMap.of(mapper), 3, out)
