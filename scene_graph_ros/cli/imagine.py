"""`scene-graph imagine` and `scene-graph tidy`."""

from collections.abc import Sequence
from pathlib import Path

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.files import atomic_folder
from scene_graph_ros.goals.edits import read_edits
from scene_graph_ros.goals.goal import Goal, imagine
from scene_graph_ros.goals.tidying import tidy
from scene_graph_ros.graph.formats import read_graph
from scene_graph_ros.report.goal import write_goal

WRITTEN = ('goal.json', 'moves.json', 'edits.yaml', 'goal.glb', 'report.html')


def imagine_to(
    path: Path, phrases: Sequence[str], file: Path | None, seed: int, out: Path, config: Config
) -> None:
    """A graph with no boxes is given some first."""
    spare(out, path, file)
    edits, graph = [*(read_edits(file) if file else ()), *phrases], read_graph(path)
    if graph.nodes and not any(node.box for node in graph.nodes):
        from scene_graph_ros.goals.generating import generate

        graph = generate(graph, seed, config)
    elif not edits:
        raise InputError('give an edit, such as --edit "cup on table", or a file with --edits')
    show(imagine(graph, edits, seed, config), out, path.name, config)


def tidy_to(path: Path, household: Path | None, seed: int, out: Path, config: Config) -> None:
    spare(out, path, household)
    show_tidied(tidy(read_graph(path), household, seed, config), out, path.name, config)


def show_tidied(goal: Goal, out: Path, title: str, config: Config) -> None:
    for step in goal.steps:
        print(f'{step.text}: {step.reason}')
    for note in goal.notes:
        print(f'Left: {note}')
    show(goal, out, f'{title}, tidied', config)


def spare(out: Path, *inputs: Path | None) -> None:
    for path in filter(None, inputs):
        if path.resolve() in ((out / name).resolve() for name in WRITTEN):
            raise InputError(f'--out would replace {path} itself; give another folder')
    if (out / 'graph.json').exists() and (out / 'report.html').exists():
        raise InputError(f"--out would replace the map's report in {out}; give another folder")


def show(goal: Goal, out: Path, title: str, config: Config) -> None:
    with atomic_folder(out) as draft:
        write_goal(goal, draft, title, config.goal)
    for number, move in enumerate(goal.moves, start=1):
        if move.end is None:
            print(f'{number}. take {move.label} {move.id} away')
        else:
            where = '{:.2f}, {:.2f}, {:.2f}'.format(*move.end.center) + ', for now' * move.temporary
            holder = f'{goal.support_of(move).label} {move.support}'
            print(f'{number}. {move.label} {move.id} to {holder} at {where}')
    print(f'{len(goal.moves) or "No"} move{"s" * (len(goal.moves) != 1)}')
    print(f'Report: {(out / "report.html").resolve()}')
