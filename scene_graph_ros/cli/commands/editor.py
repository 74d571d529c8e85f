"""The `editor` and `edit` commands."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Context, Option

from scene_graph_ros.cli.options import (
    GraphOrLive,
    GraphPath,
    Overwrite,
    RecordingOptions,
    Seed,
    Settings,
    with_options,
)
from scene_graph_ros.errors import InputError

app = typer.Typer()


@app.command()
@with_options
def editor(
    options: RecordingOptions,
    context: Context,
    graph: GraphOrLive = None,
    recording: Annotated[
        Path | None, Option(help='The recording for goal images; by default the replayed one.')
    ] = None,
    host: Annotated[
        str, Option(help='Address to listen on. Any but loopback needs a token.')
    ] = '127.0.0.1',
    port: Annotated[
        int | None, Option(min=0, max=65535, help='By default the first free one from 8470.')
    ] = None,
    certificate: Annotated[
        Path | None, Option(help='A PEM file with a certificate and its key, for HTTPS.')
    ] = None,
) -> None:
    """Open a saved or live map in the browser. Search it, correct it and edit it there."""
    from scene_graph_ros.cli.jobs.editing import serve_live, serve_saved
    from scene_graph_ros.editor.server import Address, Server

    if recording and not graph:
        raise InputError('--recording is for a saved map; a live map uses the camera')
    config, server = options.load('goal'), Server(Address(host, port, certificate))
    if graph:
        serve_saved(server, graph, recording, config)
    else:
        serve_live(server, config, context.obj)


@app.command()
@with_options
def edit(
    options: Settings,
    graph: GraphPath,
    text: Annotated[
        list[str] | None, Argument(help='An edit to add; or undo, redo or cancel.')
    ] = None,
    seed: Seed = 0,
    out: Annotated[Path | None, Option(help="Also write the goal's files here.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Build a goal one edit at a time. The editor shows the same history."""
    from scene_graph_ros.cli.jobs.editing import edit_saved

    config = options.load('goal')
    output = options.output(out, overwrite, config) if out else None
    edit_saved(graph, ' '.join(text or ()), seed, output, config)
