"""`scene-graph demo`: every job, on a simulated room."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml
from rich.progress import track

from scene_graph_ros.catalogue.layouts import layouts
from scene_graph_ros.cli.imagine import show_tidied
from scene_graph_ros.cli.ldi import from_recording
from scene_graph_ros.cli.places import locate
from scene_graph_ros.cli.replay import CONSOLE, mapped, summarize
from scene_graph_ros.config import Config
from scene_graph_ros.evaluation.objects import score_objects
from scene_graph_ros.files import atomic_folder
from scene_graph_ros.geometry.poses import yaw_pose
from scene_graph_ros.goals.tidying import tidy
from scene_graph_ros.mapping.replay import Replay
from scene_graph_ros.places.places import Places
from scene_graph_ros.report.layers import write_ldi
from scene_graph_ros.report.outputs import write_outputs
from scene_graph_ros.sim.bag import messages, write_bag
from scene_graph_ros.sim.rooms import Room, change_room, layout_of, make_room
from scene_graph_ros.sim.walk import FRAMES, walk

LDI_FRAME = 55  # late in the lap that looks across the room
SECOND_FRAMES, OTHER_PLACES = 60, 20
WAKING = (2.0, -1.0, 0.0), 0.7  # where the room's origin is, for the robot on its second visit
HOUSEHOLD = {'rules': {'stuffed animal': 'sofa'}}
LINKS = {'The room tidied': 'tidy/report.html', 'A second visit': 'second_visit/alignment.png'}


def demo_to(out: Path, seed: int, config: Config) -> None:
    room = make_room(seed)
    with atomic_folder(out) as draft:
        frames = track(walk(room, seed), 'Recording a simulated room', FRAMES, console=CONSOLE)
        write_bag(draft / 'bag', messages(frames))
        truth = room.graph()
        truth.save(draft / 'truth.json')
        (draft / 'mask_names.yaml').write_text(yaml.safe_dump({i.id: i.label for i in room.items}))
        result = mapped(draft / 'bag', config)
        named, any_name = (score_objects(result.graph, truth, way) for way in (True, False))
        score = f'Against the simulated truth: {named}; {any_name.f1:.2f} whatever the label'
        (draft / 'ldi').mkdir()
        layered = config.changed({'ldi.layers': 'objects'})
        ldi = from_recording(draft / 'bag', LDI_FRAME, result.graph, layered)
        write_ldi(ldi, draft / 'ldi', config.hmd)
        write_outputs(result, draft, f'Simulated room {seed}', score, draft / 'ldi', LINKS)
    print('\nTidying it:')
    show_tidied(
        tidy(result.graph, HOUSEHOLD, seed, config), out / 'tidy', f'Simulated room {seed}', config
    )
    print(f'\nFinding it again among {OTHER_PLACES} other rooms, after some changes:')
    _second_visit(room, result, out / 'second_visit', config)
    print(f'\n{score}')
    summarize(result, out)


def _second_visit(room: Room, first: Replay, out: Path, config: Config) -> None:
    graph, mapper, odom_T_room = first.graph, first.mapper, yaw_pose(*WAKING)
    mapper.reset()
    frames = walk(change_room(room, 1), room.seed + 1, frames=SECOND_FRAMES)
    for frame in track(frames, 'Mapping', SECOND_FRAMES, console=CONSOLE):
        mapper.add(replace(frame, masks=None, world_T_camera=odom_T_room @ frame.world_T_camera))
    others = [one for one in layouts()[::6] if one is not layout_of(room.seed)][:OTHER_PLACES]
    with TemporaryDirectory() as folder, Places(Path(folder, 'places.db'), config) as places:
        places.add_all((f'{one.room_type} {i}', one.graph()) for i, one in enumerate(others))
        places.add('the first visit', graph)
        locate(places, mapper.graph(), 3, out, np.eye(4))
    (x, y, z), yaw = np.linalg.inv(odom_T_room)[:3, 3], -np.degrees(WAKING[1])
    print(f'In truth it is at {x:.2f}, {y:.2f}, {z:.2f}, turned {yaw:.1f} degrees')
