"""The commands that work on a room's graph: goals and places."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from scene_graph_ros.cli.options import (
    GRAPH,
    Depth,
    GraphPath,
    Localizing,
    Mapping,
    Out,
    Overwrite,
    SceneInput,
    Seed,
    Settings,
    Storing,
    Top,
    as_graph_file,
    as_scene_file,
    with_options,
)

app = typer.Typer()
places = typer.Typer(help='Manage the stored places that localize searches.', no_args_is_help=True)
app.add_typer(places, name='places')
Name = Annotated[str, Argument(help='What the place is called.')]


@app.command()
@with_options
def imagine(
    options: Mapping,
    source: SceneInput,
    depth: Depth = None,
    edit: Annotated[list[str] | None, Option(help='An edit, such as "cup on table".')] = None,
    edits: Annotated[Path | None, Option(help='A YAML list of edits.')] = None,
    graph: Annotated[
        Path | None,
        Option(
            help="The recording's graph.json; by default it is mapped now.", callback=as_graph_file
        ),
    ] = None,
    frame: Annotated[
        int | None,
        Option(min=0, help='The frame to draw on; by default the best view of the edit.'),
    ] = None,
    sources: Annotated[
        list[str] | None,
        Option('--source', metavar='LABEL=PICTURE', help='A picture of an object to add.'),
    ] = None,
    seed: Seed = 0,
    out: Out = Path('out/goal'),
    overwrite: Overwrite = False,
) -> None:
    """Plan an edit of a room. Gives a feasible goal, the moves that reach it, and its image."""
    from scene_graph_ros.cli.jobs.imagine import Seen, imagine_to

    seen, config = Seen(source, depth, graph, frame, sources or ()), options.load()
    imagine_to(seen, edit or [], edits, seed, options.output(out, overwrite, config), config)


@app.command()
@with_options
def tidy(
    options: Settings,
    graph: GraphPath,
    household: Annotated[Path | None, Option(help='A YAML file of rules and examples.')] = None,
    remember: Annotated[
        bool, Option('--remember', help='Save this graph as the tidy state, and stop.')
    ] = False,
    like: Annotated[
        Path | None, Option(help='A graph of the tidy room to restore.', callback=as_graph_file)
    ] = None,
    seed: Seed = 0,
    out: Out = Path('out/tidy'),
    overwrite: Overwrite = False,
) -> None:
    """Plan the moves that put objects where they belong."""
    from scene_graph_ros.cli.jobs import tidy as tidying

    if remember:
        return tidying.remember(graph, overwrite)
    config = options.load('goal')
    tidying.tidy_to(graph, household, like, seed, options.output(out, overwrite, config), config)


@app.command()
@with_options
def furnish(
    options: Settings,
    room_type: Annotated[str, Argument(help='bedroom, living room, kitchen or bathroom.')],
    size: Annotated[str, Option(metavar='X,Y', help="An empty room's size, in metres.")] = '',
    outline: Annotated[str, Option(metavar='X,Y;X,Y;...', help='Or its corners.')] = '',
    door: Annotated[list[str] | None, Option(metavar='X,Y', help='A door in its wall.')] = None,
    room: Annotated[
        Path | None,
        Option(help='Or an existing graph to add furniture to.', callback=as_graph_file),
    ] = None,
    within: Annotated[
        str, Option(metavar='ROOM', help='Which room of that graph: a type or an id.')
    ] = '',
    count: Annotated[int, Option(min=1, help='How many objects to add.')] = 10,
    seed: Seed = 0,
    out: Out = Path('out/furnish'),
    overwrite: Overwrite = False,
) -> None:
    """Furnish a room, a group of objects at a time."""
    from scene_graph_ros.cli.jobs.furnish import furnish_to

    shape, config = (size, outline, door or [], room), options.load('goal')
    furnish_to(
        room_type, count, shape, seed, options.output(out, overwrite, config), config, within
    )


@places.command('add')
@with_options
def add_place(
    options: Localizing,
    name: Name,
    source: Annotated[
        Path,
        Argument(metavar='INPUT', help=f'{GRAPH} Or a recording to map.', callback=as_scene_file),
    ],
    overwrite: Annotated[bool, Option('--overwrite', help='Replace an earlier visit.')] = False,
) -> None:
    """Store a room."""
    from scene_graph_ros.cli.jobs.places import add

    add(name, source, overwrite, options.load())


@places.command('list')
@with_options
def list_places(
    options: Storing,
) -> None:
    """List the stored rooms."""
    from scene_graph_ros.cli.jobs.places import show

    show(options.load())


@places.command('remove')
@with_options
def remove_place(
    options: Storing,
    name: Name,
) -> None:
    """Forget a room."""
    from scene_graph_ros.cli.jobs.places import remove

    remove(name, options.load())


@app.command()
@with_options
def localize(
    options: Localizing,
    source: SceneInput,
    depth: Depth = None,
    top: Top = 5,
    out: Out = Path('out/localize'),
    overwrite: Overwrite = False,
) -> None:
    """Recognize a stored room. Gives the pose in it, and what has changed."""
    from scene_graph_ros.cli.jobs.places import localize_to

    config = options.load()
    localize_to(source, depth, top, options.output(out, overwrite, config), config)


@app.command()
@with_options
def merge(
    options: Mapping,
    first: Annotated[Path, Argument(help="The map to keep: a replay's folder, or a saved map.")],
    second: Annotated[Path, Argument(help='A later visit in any frame: a map or a recording.')],
    out: Out = Path('out/merged'),
    overwrite: Overwrite = False,
) -> None:
    """Add a second visit to a map. The map keeps its frame, ids and corrections."""
    from scene_graph_ros.cli.jobs.merge import merge_to

    config = options.load()
    merge_to(first, second, options.output(out, overwrite, config), config)
