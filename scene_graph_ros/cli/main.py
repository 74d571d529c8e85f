"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Context, Option

from scene_graph_ros.cli.commands import correct, editor, measuring, rooms
from scene_graph_ros.cli.commands.approach import approach
from scene_graph_ros.cli.commands.export import export
from scene_graph_ros.cli.commands.find import find
from scene_graph_ros.cli.commands.mcp import mcp
from scene_graph_ros.cli.options import (
    RECORDING,
    Depth,
    Detecting,
    Live,
    Mapping,
    Out,
    Overwrite,
    RecordingOptions,
    Training,
    as_graph_file,
    needing_ros,
    with_options,
)
from scene_graph_ros.errors import InputError

app = typer.Typer(
    help='3D scene graphs from RGB-D and point clouds.',
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
@with_options
def replay(
    options: Mapping,
    recording: Annotated[Path, Argument(metavar='INPUT', help=RECORDING)],
    out: Out = Path('out'),
    overwrite: Overwrite = False,
    corrections: Annotated[
        Path | None,
        Option(metavar='MAP', help='Also apply the corrections of this saved map of the place.'),
    ] = None,
) -> None:
    """Map a recording. Writes graph.json, map.npz, cloud.ply, map.yaml and report.html."""
    from scene_graph_ros.cli.jobs.replay import replay_to

    config = options.load()
    replay_to(recording, options.output(out, overwrite, config), config, corrections)


@app.command()
@with_options
def demo(
    options: Detecting,
    out: Out = Path('out/demo'),
    overwrite: Overwrite = False,
    seed: Annotated[int, Option(min=0, help='Random seed of the room and the walk.')] = 0,
) -> None:
    """Try it on a simulated room. Records a bag, maps it, tidies it, and localizes in it."""
    from scene_graph_ros.cli.jobs.demo import demo_to

    config = options.load()
    demo_to(options.output(out, overwrite, config), seed, config)


@app.command()
@with_options
def run(
    options: Live,
    context: Context,
    nodes: Annotated[
        list[str] | None, Argument(help='mapper, ldi, hmd_warp, goal or retrieval; by default all.')
    ] = None,
) -> None:
    """Start the ROS nodes in this process. Everything from --ros-args on goes to ROS."""
    names = ' '.join(nodes or ()).replace(',', ' ').split()
    with needing_ros():
        from scene_graph_ros.nodes import process
    process.run(names, options.load, context.obj)


@app.command()
@with_options
def ldi(
    options: RecordingOptions,
    source: Annotated[
        Path, Argument(metavar='INPUT', help='A colour image, a recording or a saved LDI.')
    ],
    depth: Depth = None,
    out: Out = Path('out/ldi'),
    overwrite: Overwrite = False,
    frame: Annotated[
        int | None, Option(min=0, help='Frame number in the recording; by default the middle one.')
    ] = None,
    layers: Annotated[str | None, Option(help='Layers: one, two (the default) or objects.')] = None,
    graph: Annotated[
        Path | None,
        Option(help="The recording's graph.json, for ids and names.", callback=as_graph_file),
    ] = None,
    hide: Annotated[
        list[str] | None, Option(help='What to remove: an id, a label, a phrase, or all.')
    ] = None,
) -> None:
    """Build a layered depth image. Also writes pictures, a video and a glTF of it."""
    from scene_graph_ros.cli.jobs.ldi import ldi_to

    config = options.load('ldi')
    config = config.changed({'ldi.layers': layers or config.ldi.layers})
    ldi_to(source, depth, options.output(out, overwrite, config), frame, graph, hide or [], config)


app.command()(with_options(find))
app.command()(with_options(approach))
app.add_typer(correct.app, name='correct')
app.add_typer(editor.app)
app.add_typer(rooms.app)


@app.command()
@with_options
def train(
    options: Training,
    model: Annotated[
        str,
        Argument(
            help='instances, affinity, sgpn, shapes, layout, tidy, graphs, priors, inpaint, '
            'objects, depth, simsg or shadows.'
        ),
    ],
    data: Annotated[
        Path | None, Option(help='What to learn from; see docs/training.md for each model.')
    ] = None,
    out: Out = Path('out/weights'),
    overwrite: Overwrite = False,
    steps: Annotated[
        int | None, Option(min=1, help='Training steps; by default as for the shipped weights.')
    ] = None,
    fresh: Annotated[
        bool, Option('--fresh', help='Train from scratch on --data and simulated rooms.')
    ] = False,
    paper: Annotated[
        bool, Option('--paper', help='Use the published network size; needs a GPU.')
    ] = False,
    seed: Annotated[int, Option(min=0, help='Random seed of the weights and the batches.')] = 0,
) -> None:
    """Train a model. Run it again to carry on after an interruption."""
    from scene_graph_ros.cli.jobs.train import job_of, train_to
    from scene_graph_ros.research.training.images import Recipe

    config = options.load()
    recipe = Recipe(data, out, config, fresh, paper)
    with options.output(out, overwrite, config).in_place(job_of(model, recipe, steps, seed)):
        train_to(model, recipe, steps, seed)


@app.command()
@with_options
def prepare(
    options: Detecting,
) -> None:
    """Download the models and compile the kernels. Later runs then need no network."""
    from scene_graph_ros.cli.jobs.prepare import prepare_all

    prepare_all(options.load())


@app.command()
@with_options
def doctor(
    options: RecordingOptions,
    context: Context,
    recording: Annotated[
        Path | None, Argument(metavar='[INPUT]', help='A recording; without one, the live topics.')
    ] = None,
    seconds: Annotated[float, Option(min=1, max=30, help='How long to listen to live topics.')] = 4,
) -> None:
    """Check a recording or the live topics. Says what is wrong, and how to fix it."""
    from scene_graph_ros.cli.jobs.doctor import show
    from scene_graph_ros.sensors.doctor import examine_recording

    settings = options.load()
    logging.disable(logging.WARNING)  # the findings repeat them
    if recording:
        findings = examine_recording(recording, settings.input)
    else:
        with needing_ros():
            from scene_graph_ros.nodes.doctor import examine_network
        findings = examine_network(settings, seconds, context.obj)
    show(findings, recording, settings)
    raise typer.Exit(bool(findings.problems))


app.command()(export)
app.command()(with_options(mcp))
app.add_typer(measuring.app)


def _start_quickly() -> None:
    """Leave out what takes a tenth of a short command's time and does nothing for it."""
    # Imports create long-lived objects, a million with torch, and searching them for garbage takes
    # seconds. A short command ends before the first collection.
    gc.set_threshold(500_000)
    gc.callbacks.append(_collect_more_often)
    atexit.register(_skip_final_collection)
    os.environ.setdefault('PYDANTIC_DISABLE_PLUGINS', '1')  # found by reading every package
    if 'coverage' not in sys.modules:  # Numba imports it if it can, to see whether it is running
        sys.modules['coverage'] = None  # type: ignore[assignment]


def _collect_more_often(*_: object) -> None:
    gc.set_threshold(50_000)
    gc.callbacks.remove(_collect_more_often)


def _skip_final_collection() -> None:
    if 'triton' not in sys.modules:  # Triton would report the uncollected objects as leaks
        gc.freeze()


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    ours = arguments.index('--ros-args') if '--ros-args' in arguments else len(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label or a path need not fit the terminal
        sys.stdout.reconfigure(errors='backslashreplace')
    logging.basicConfig(format='note: %(message)s')
    _start_quickly()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are cleaned up
    try:
        app(arguments[:ours], 'scene-graph', obj=arguments[ours:])
    except InputError as error:
        sys.exit(f'error: {" ".join(str(error).splitlines())}')
