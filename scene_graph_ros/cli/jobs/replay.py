"""`scene-graph replay`."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.progress import Progress, TaskID

from scene_graph_ros.cli.output import Job, Output
from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, log
from scene_graph_ros.mapping.corrections import records
from scene_graph_ros.mapping.corrections.saved import MAP_FILE, SavedMap
from scene_graph_ros.mapping.replay import Replay, replay
from scene_graph_ros.report.outputs import MAP_FILES, write_outputs
from scene_graph_ros.sensors.recordings.recording import Recording

CONSOLE = Console(stderr=True)


def replay_to(path: Path, out: Output, config: Config, corrections: Path | None = None) -> None:
    """Map a recording into `out`, keeping the corrections of the old map and of `corrections`."""
    given = corrections and SavedMap.required_file(corrections)
    if given:
        records.read(given, '')  # so that a bad one is refused before the work
    with out.draft(Job('replay', (*MAP_FILES, MAP_FILE), path, recorded=True)) as draft:
        result = mapped(path, config)
        result = _corrected(result, out.folder / MAP_FILE, given)
        result.mapper.save(draft / MAP_FILE)
        write_outputs(result, draft, path.resolve().name)
    summarize(result, out.folder)


def _corrected(result: Replay, replaced: Path, given: Path | None) -> Replay:
    mapper = result.mapper
    try:
        if replaced.is_file():
            mapper.adopt_corrections(replaced)
    except InputError as error:  # only --overwrite gets this far with a file that is not ours
        log.warning(f'no corrections carry over: {error}')
    if given:
        mapper.adopt_corrections(given)
    return replace(result, graph=mapper.graph()) if mapper.corrector.corrections else result


def mapped(path: Path, config: Config) -> Replay:
    progress = Progress(console=CONSOLE)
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


def summarize(result: Replay, out: Path) -> None:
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
    for outcome in result.mapper.corrections() if result.mapper.corrector.corrections else ():
        print(f'Correction {outcome}')
    print(f'Report: {(out / "report.html").resolve()}')
