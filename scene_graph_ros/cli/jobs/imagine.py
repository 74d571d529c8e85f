"""`scene-graph imagine`, and what the other commands that make a goal share with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scene_graph_ros.cli.output import Job, Output
from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.graph.formats import read_graph
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.limits import MAX_EDITS, check_limit
from scene_graph_ros.planning.approach.navigator import grid_beside
from scene_graph_ros.planning.approach.stances import NOWHERE, with_stances
from scene_graph_ros.planning.edits import read_edits
from scene_graph_ros.planning.goal import Goal, imagine
from scene_graph_ros.report.goal import GOAL_FILES, PICTURES, write_goal

if TYPE_CHECKING:  # a graph alone needs no rendering, mapping or sensors, which are slow to import
    from scene_graph_ros.rendering.goal_image.drawing import GoalImage
    from scene_graph_ros.rendering.goal_image.recorded import Solver


@dataclass(frozen=True)
class Seen:
    """A graph, a recording or a photo of the room, and what goes with it."""

    path: Path
    depth: Path | None = None
    graph: Path | None = None
    frame: int | None = None
    sources: Sequence[str] = ()


def imagine_to(
    seen: Seen, phrases: Sequence[str], file: Path | None, seed: int, out: Output, config: Config
) -> None:
    sources = dict(map(_source, seen.sources))
    inputs = seen.depth, seen.graph, file, *sources.values()
    recorded = seen.path.suffix.lower() != '.json'
    with out.draft(Job('imagine', GOAL_FILES + PICTURES, seen.path, inputs, recorded)) as draft:
        edits = [*(read_edits(file) if file else ()), *phrases]
        goal, image = _imagined(seen, edits, sources, seed, config)
        write_goal(goal, draft, seen.path.name, config, image)
    show(goal, out.folder, image)


def _imagined(
    seen: Seen, edits: list[Any], sources: dict[str, Path], seed: int, config: Config
) -> tuple[Goal, 'GoalImage | None']:
    check_limit(len(edits), MAX_EDITS, 'edits')
    if seen.path.suffix.lower() != '.json':
        return _pictured(seen, edits, sources, seed, config)
    _check_options(seen, photo=False, recording=False)
    if sources:
        raise InputError('--source is for the goal image, which needs a recording or a photo')
    return staged(_of_graph(read_graph(seen.path), edits, seed, config), seen.path, config), None


def _pictured(
    seen: Seen, edits: list[Any], sources: dict[str, Path], seed: int, config: Config
) -> tuple[Goal, 'GoalImage']:
    from scene_graph_ros.rendering.goal_image.drawing import goal_image
    from scene_graph_ros.rendering.goal_image.recorded import from_recording
    from scene_graph_ros.sensors.recordings.pairs import read_pair
    from scene_graph_ros.sensors.recordings.photos import SUFFIXES, read_photo

    photo = seen.path.suffix.lower() in SUFFIXES
    _check_options(seen, photo, recording=not photo)
    if not photo:
        solve = _solver(seen, _some(edits), seed, config)
        number, image = from_recording(seen.path, solve, seen.frame, sources, config)
        print(f'Shown in frame {number}')
        return image.goal, image
    frame = (
        read_pair(seen.path, seen.depth, config.input)
        if seen.depth
        else read_photo(seen.path, config)
    )
    image = goal_image(frame, _some(edits), seed=seed, sources=sources, config=config)
    return staged(image.goal, None, config) if image.measured else image.goal, image


def _check_options(seen: Seen, photo: bool, recording: bool) -> None:
    if not recording and (seen.graph or seen.frame is not None):
        raise InputError('--graph and --frame go with a recording')
    if seen.depth and not photo:
        raise InputError(f'{seen.path} is not a colour image, so it takes no depth image')


def staged(goal: Goal, path: Path | None, config: Config) -> Goal:
    """With base poses for its moves, on the grid that was saved with the graph file at `path`."""
    grid = grid_beside(path, goal.before) if path and goal.moves else None
    return with_stances(goal, grid, config.robot)


def _source(text: str) -> tuple[str, Path]:
    label, _, file = text.partition('=')
    if not file:
        raise InputError(f'--source takes LABEL=PICTURE, such as vase=my_vase.png, not {text!r}')
    return label, Path(file).expanduser()


def _some(edits: list[Any]) -> list[Any]:
    if not edits:
        raise InputError('give an edit, such as --edit "cup on table", or a file with --edits')
    return edits


def _of_graph(graph: SceneGraph, edits: list[Any], seed: int, config: Config) -> Goal:
    """A graph with no boxes is given some first."""
    if graph.nodes and not any(node.box for node in graph.nodes):
        from scene_graph_ros.planning.synthesis.generating import generate

        return imagine(generate(graph, seed, config), edits, seed, config)
    return imagine(graph, _some(edits), seed, config)


def _solver(seen: Seen, edits: list[Any], seed: int, config: Config) -> 'Solver':
    """For the graph that was given with a recording, or else for the map of that recording."""
    if seen.graph:
        graph = read_graph(seen.graph)
        stage = partial(staged, path=seen.graph, config=config)
    else:
        from scene_graph_ros.cli.jobs.replay import mapped
        from scene_graph_ros.mapping.saving.grid_files import grid_to_save

        result = mapped(seen.path, config)
        graph, grid = result.graph, grid_to_save(result.mapper)
        stage = partial(with_stances, grid=grid, base=config.robot)
    return lambda prefer: stage(imagine(graph, edits, seed, config, prefer))


def show_tidied(goal: Goal, out: Path) -> None:
    for step in goal.steps:
        print(f'{step.text}: {step.reason}')
    for note in goal.notes:
        if not note.startswith(NOWHERE):
            print(f'Left: {note}')
    show(goal, out)


def show_moves(goal: Goal, counted: bool = True) -> None:
    for number, move in enumerate(goal.moves, start=1):
        if move.end is None:
            print(f'{number}. take {move.label} {move.id} away')
        else:
            where = '{:.2f}, {:.2f}, {:.2f}'.format(*move.end.center) + ', for now' * move.temporary
            holder = f'{goal.support_of(move).label} {move.support}'
            print(f'{number}. {move.label} {move.id} to {holder} at {where}')
    if counted:
        print(f'{len(goal.moves) or "No"} move{"s" * (len(goal.moves) != 1)}')


def show(goal: Goal, out: Path, image: 'GoalImage | None' = None) -> None:
    show_moves(goal, image is None or image.measured)
    unreached = [note for note in goal.notes if note.startswith(NOWHERE)]
    for note in *unreached, *(image.notes if image else ()):
        print(f'Note: {note}')
    if image:
        print(f'Goal image: {(out / PICTURES[1]).resolve()}')
    print(f'Report: {(out / "report.html").resolve()}')
