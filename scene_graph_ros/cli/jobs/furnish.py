"""`scene-graph furnish`."""

from pathlib import Path

from scene_graph_ros.cli.jobs.imagine import staged
from scene_graph_ros.cli.output import Job, Output
from scene_graph_ros.config import Config, numbers
from scene_graph_ros.errors import InputError
from scene_graph_ros.graph.formats import read_graph
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.planning.synthesis.floorplan import PlanPoint
from scene_graph_ros.planning.synthesis.furnish import furnished, room_of
from scene_graph_ros.report.goal import GOAL_FILES, write_goal
from scene_graph_ros.report.plans import steps_picture

STEPS = 'steps.png'


def _points(text: str, option: str) -> list[PlanPoint]:
    try:
        found = numbers(text.lower().replace('x', ' ').replace('\N{MULTIPLICATION SIGN}', ' '))
        return list(zip(found[::2], found[1::2], strict=True))
    except ValueError as error:
        raise InputError(f'{option} takes pairs of numbers, as in 4.5,3.8; not {text!r}') from error


def furnish_to(
    room_type: str,
    count: int,
    shape: tuple[str, str, list[str], Path | None],
    seed: int,
    out: Output,
    config: Config,
    within: str = '',
) -> None:
    """`shape` is the text of the size, of the outline and of each door, and the graph's path."""
    size, outline, doors, path = shape
    if len(sides := _points(size, '--size')) > 1:
        raise InputError(f'--size takes a length and a width, not {size!r}')
    corners, places = _points(outline, '--outline'), _points(' '.join(doors), '--door')
    room = room_of(
        next(iter(sides), None), corners or None, places, read_graph(path) if path else None
    )
    command = ' '.join(filter(None, ['furnish', plain(room_type), size, outline, within]))
    with out.draft(Job(command, (*GOAL_FILES, STEPS), path)) as draft:
        goal = furnished(room_type, room, count, seed, config, within=within)
        write_goal(staged(goal, path, config), draft, f'Furnished {room_type}', config)
        steps_picture(goal).save(draft / STEPS)
    for number, step in enumerate(goal.steps, start=1):
        print(f'{number}. {step.text}')
    folder = out.folder.resolve()
    print(f'Steps: {folder / STEPS}\nReport: {folder / "report.html"}')
