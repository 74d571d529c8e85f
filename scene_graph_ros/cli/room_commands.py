"""The commands that work on a room's graph: goals and places."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from scene_graph_ros.cli.options import (
    Changes,
    ConfigFile,
    Depth,
    Intrinsics,
    Model,
    Out,
    Seed,
    Sensor,
    settings_of,
)

if TYPE_CHECKING:
    from scene_graph_ros.config import Config

app = typer.Typer()
places = typer.Typer(help='Keep the rooms that localize looks among.', no_args_is_help=True)
app.add_typer(places, name='places')
Name = Annotated[str, Argument(help='What the place is called.')]
Store = Annotated[Path | None, Option(help="The file of places; by default the retrieval node's.")]


def _stored(store: Path | None, config: 'Config') -> 'Config':
    return config.changed({'places.store': str(store)} if store else {})


@app.command()
def imagine(
    source: Annotated[
        Path, Argument(metavar='INPUT', help='A graph file, a recording or a colour image.')
    ],
    depth: Depth = None,
    edit: Annotated[list[str] | None, Option(help='Such as "backpack on round table".')] = None,
    edits: Annotated[Path | None, Option(help='A YAML list of edits.')] = None,
    graph: Annotated[
        Path | None, Option(help="The recording's graph.json; by default it is mapped now.")
    ] = None,
    frame: Annotated[
        int | None, Option(min=0, help='Of a recording; by default the one that shows most.')
    ] = None,
    sources: Annotated[
        list[str] | None,
        Option('--source', metavar='LABEL=PICTURE', help='What a new object looks like.'),
    ] = None,
    seed: Seed = 0,
    out: Out = Path('out/goal'),
    config: ConfigFile = None,
    changes: Changes = None,
    camera: Sensor = None,
    intrinsics: Intrinsics = None,
    detector: Model = None,
) -> None:
    """Edit a room, and get a feasible goal, the moves that reach it, and its image."""
    from scene_graph_ros.cli.imagine import Seen, imagine_to

    seen, settings = (
        Seen(source, depth, graph, frame, sources or ()),
        settings_of(config, changes, camera, intrinsics, detector),
    )
    imagine_to(seen, edit or [], edits, seed, out, settings)


@app.command()
def tidy(
    graph: Annotated[Path, Argument(help='A graph file.')],
    household: Annotated[Path | None, Option(help='A YAML file of rules and examples.')] = None,
    seed: Seed = 0,
    out: Out = Path('out/tidy'),
    config: ConfigFile = None,
    changes: Changes = None,
) -> None:
    """Propose the edits that put things where they belong, and the moves that make them."""
    from scene_graph_ros.cli.imagine import tidy_to

    tidy_to(graph, household, seed, out, settings_of(config, changes))


@app.command()
def furnish(
    room_type: Annotated[str, Argument(help='bedroom, living room, kitchen or bathroom.')],
    size: Annotated[str, Option(metavar='X,Y', help='Of an empty room, in metres.')] = '',
    outline: Annotated[str, Option(metavar='X,Y;X,Y;...', help='The corners of one.')] = '',
    door: Annotated[list[str] | None, Option(metavar='X,Y', help='A place in its wall.')] = None,
    room: Annotated[Path | None, Option(help='A graph to add to, instead.')] = None,
    count: Annotated[int, Option(min=1, help='Of objects to add.')] = 10,
    seed: Seed = 0,
    out: Out = Path('out/furnish'),
    config: ConfigFile = None,
    changes: Changes = None,
) -> None:
    """Furnish a room, a group of objects at a time."""
    from scene_graph_ros.cli.furnish import furnish_to

    shape = size, outline, door or [], room
    furnish_to(room_type, count, shape, seed, out, settings_of(config, changes))


@places.command('add')
def add_place(
    name: Name,
    source: Annotated[Path, Argument(metavar='INPUT', help='A graph file, or a recording to map.')],
    overwrite: Annotated[bool, Option('--overwrite', help='Replace an earlier visit.')] = False,
    store: Store = None,
    config: ConfigFile = None,
    changes: Changes = None,
    camera: Sensor = None,
    intrinsics: Intrinsics = None,
    detector: Model = None,
) -> None:
    """Store a room."""
    from scene_graph_ros.cli.places import add

    settings = settings_of(config, changes, camera, intrinsics, detector)
    add(name, source, overwrite, _stored(store, settings))


@places.command('list')
def list_places(store: Store = None, config: ConfigFile = None, changes: Changes = None) -> None:
    """List the stored rooms."""
    from scene_graph_ros.cli.places import show

    show(_stored(store, settings_of(config, changes)))


@places.command('remove')
def remove_place(
    name: Name, store: Store = None, config: ConfigFile = None, changes: Changes = None
) -> None:
    """Forget a room."""
    from scene_graph_ros.cli.places import remove

    remove(name, _stored(store, settings_of(config, changes)))


@app.command()
def localize(
    source: Annotated[
        Path, Argument(metavar='INPUT', help='A graph file, a recording or a colour image.')
    ],
    depth: Depth = None,
    top: Annotated[int, Option(min=1, help='How many places to list.')] = 5,
    out: Out = Path('out/localize'),
    store: Store = None,
    config: ConfigFile = None,
    changes: Changes = None,
    camera: Sensor = None,
    intrinsics: Intrinsics = None,
    detector: Model = None,
) -> None:
    """Say which stored room this is, where in it, and what has changed."""
    from scene_graph_ros.cli.places import localize_to

    settings = settings_of(config, changes, camera, intrinsics, detector)
    localize_to(source, depth, top, out, _stored(store, settings))
