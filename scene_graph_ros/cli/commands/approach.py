"""The `approach` command."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scene_graph_ros.cli.options import GraphPath, Settings, Top
from scene_graph_ros.errors import InputError


def approach(
    options: Settings,
    graph: GraphPath,
    target: Annotated[
        list[str] | None, Argument(help='An id, or words such as the cup on the desk.')
    ] = None,
    room: Annotated[str, Option(help="A room's id or type, in place of the target.")] = '',
    start: Annotated[str, Option('--from', metavar='X,Y[,Z]', help='Where the robot is.')] = '',
    see: Annotated[bool, Option('--see', help='Poses to see it from, not to reach it.')] = False,
    grid: Annotated[
        Path | None, Option('--map', help="A Nav2 map.yaml; by default the graph's own.")
    ] = None,
    top: Top = 5,
    as_json: Annotated[bool, Option('--json', help='Print JSON, with the path.')] = False,
) -> None:
    """Find where a base can stand to reach an object. Also gives the route there."""
    from scene_graph_ros.config import numbers
    from scene_graph_ros.planning.approach import Navigator
    from scene_graph_ros.planning.approach.requests import answer
    from scene_graph_ros.planning.approach.routes import described

    try:
        place = numbers(start) or None
    except ValueError:
        raise InputError(f'--from takes X,Y or X,Y,Z in metres, not {start!r}') from None
    navigator = Navigator.load(graph, options.load().robot, grid)
    words, purpose = ' '.join(target or ()), 'see' if see else 'reach'
    number, name, found = answer(navigator, words, room, place, purpose, top)
    if as_json:
        print(json.dumps({'id': number, 'frame_id': navigator.graph.frame_id, **found.to_dict()}))
        return
    print(f'To {"be in" if room else purpose} {name}, stand in {navigator.graph.frame_id!r} at:')
    for rank, pose in enumerate(found.poses, start=1):
        print(f'{rank}. {pose}')
    if place:
        way = described(navigator.graph, found.rooms, found.doorways)
        print(f'The route is {found.length:.1f} m long{": " * bool(way)}{way}')
    if navigator.grid is None:
        print("Note: there is no map.yaml, so free space was taken from the graph's boxes")
