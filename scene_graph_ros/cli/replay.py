"""`scene-graph replay` and `scene-graph demo`."""

from collections import Counter
from pathlib import Path

import yaml
from rich.console import Console
from rich.progress import Progress, TaskID, track

from scene_graph_ros.config import Config
from scene_graph_ros.files import atomic_folder
from scene_graph_ros.mapping.replay import Replay, replay
from scene_graph_ros.report.outputs import write_outputs
from scene_graph_ros.sensors.recordings import Recording

DEMO_FRAME = 55  # late in the lap that looks across the room
_CONSOLE = Console(stderr=True)


def replay_to(path: Path, out: Path, config: Config) -> None:
    with atomic_folder(out) as draft:
        result = _replay(path, config)
        write_outputs(result, draft, path.resolve().name)
    _summarize(result, out)


def demo_to(out: Path, seed: int, config: Config) -> None:
    from scene_graph_ros.cli.ldi import from_recording
    from scene_graph_ros.evaluation.objects import score_objects
    from scene_graph_ros.report.layers import write_ldi
    from scene_graph_ros.sim.bag import messages, write_bag
    from scene_graph_ros.sim.rooms import make_room
    from scene_graph_ros.sim.walk import FRAMES, walk

    room = make_room(seed)
    with atomic_folder(out) as draft:
        frames = track(walk(room, seed), 'Recording a simulated room', FRAMES, console=_CONSOLE)
        write_bag(draft / 'bag', messages(frames))
        truth = room.graph()
        truth.save(draft / 'truth.json')
        (draft / 'mask_names.yaml').write_text(yaml.safe_dump({i.id: i.label for i in room.items}))
        result = _replay(draft / 'bag', config)
        named, any_name = (
            score_objects(result.graph, truth, labelled) for labelled in (True, False)
        )
        score = f'Against the simulated truth: {named}; {any_name.f1:.2f} whatever the label'
        (draft / 'ldi').mkdir()
        layered = config.changed({'ldi.layers': 'objects'})
        write_ldi(
            from_recording(draft / 'bag', DEMO_FRAME, result.graph, layered),
            draft / 'ldi',
            config.hmd,
        )
        write_outputs(result, draft, f'Simulated room {seed}', score, draft / 'ldi')
    print(score)
    _summarize(result, out)


def _replay(path: Path, config: Config) -> Replay:
    progress = Progress(console=_CONSOLE)
    with Recording(path, config.input) as recording:
        tasks: list[TaskID] = []

        def advance() -> None:
            if not tasks:  # not before the first frame, so that a refusal is the only line
                progress.console.print(
                    f'Using {recording.description}', markup=False, highlight=False, soft_wrap=True
                )
                recording.enter_context(progress)
                tasks.append(progress.add_task('Mapping', total=recording.count))
            progress.advance(tasks[0])
            done = int(progress.tasks[0].completed)
            if not progress.console.is_terminal and done % max(recording.count // 5, 50) == 0:
                progress.console.print(f'{done} of {recording.count} frames', highlight=False)

        return replay(recording, config, advance)


def _summarize(result: Replay, out: Path) -> None:
    health, graph = result.recording.health, result.graph
    for reason, count in health.dropped.items():
        print(f'Skipped {count} ({reason}): {health.advice.get(reason, "")}')
    labels = Counter(node.label for node in graph.nodes).most_common()
    print(
        f'{len(graph.nodes)} nodes and {len(graph.edges)} edges in {graph.frame_id!r}, '
        f'in {sum(result.seconds.values()):.1f} s'
    )
    print(
        ', '.join(f'{count} {label}' for label, count in labels)
        or 'Nothing was in range; see scene-graph doctor'
    )
    print(f'Report: {(out / "report.html").resolve()}')
