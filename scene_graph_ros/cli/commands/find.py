"""The `find` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from scene_graph_ros.cli.options import GraphPath, Settings, Top
from scene_graph_ros.errors import InputError


def find(
    options: Settings,
    graph: GraphPath,
    text: Annotated[
        list[str] | None, Argument(help='A name, a description or a purpose: somewhere to sit.')
    ] = None,
    picture: Annotated[
        Path | None, Option(help='Search for what this image shows, instead of for text.')
    ] = None,
    top: Top = 5,
) -> None:
    """Search a graph with words or a picture. Exits with 1 if nothing matches."""
    from scene_graph_ros.graph.model import SceneGraph
    from scene_graph_ros.language.questions import question_of
    from scene_graph_ros.language.search import index_of

    if bool(text) == bool(picture):
        raise InputError('give either some words or --picture')
    index = index_of(SceneGraph.load(graph), options.load())
    if picture:
        from scene_graph_ros.sensors.recordings.photos import read_color

        asked, matches = picture.name, index.search(read_color(picture), top)
    else:
        words = ' '.join(text or ())
        asked, matches = question_of(words, index).reading, index.search(words, top)
    print(f'{"Matches for" if matches else "Nothing here fits"} {asked}{":" if matches else "."}')
    for match in matches:
        print(f'{match.score:.2f}  {index.described(match.node)}')
    raise Exit(not matches)
