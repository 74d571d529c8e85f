"""The commands that measure: eval and bench."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from scene_graph_ros.cli.options import (
    Changes,
    ConfigFile,
    Intrinsics,
    Model,
    Out,
    Sensor,
    settings_of,
)
from scene_graph_ros.errors import InputError

app = typer.Typer()


@app.command('eval')
def evaluate(
    recording: Annotated[
        Path | None, Argument(metavar='INPUT', help='A recording, or a folder of them.')
    ] = None,
    out: Out = Path('out/eval'),
    truth: Annotated[
        Path | None, Option(help='Its true graph; by default NAME.truth.json beside it.')
    ] = None,
    against: Annotated[
        Path | None, Option(help="An earlier run's folder, or YAML settings, to compare with.")
    ] = None,
    tolerance: Annotated[
        list[str] | None, Option(metavar='[METRIC=]LOSS', help='Allowed; by default 0.05.')
    ] = None,
    scheduler: Annotated[str, Option(help='A Dask scheduler, such as tcp://host:8786.')] = '',
    workers: Annotated[int, Option(min=0, help='Local processes; 0 is one to two cores.')] = 0,
    table: Annotated[
        list[str] | None, Option(help='Instead, one of our tables, such as 4.1 or naming.')
    ] = None,
    config: ConfigFile = None,
    changes: Changes = None,
    camera: Sensor = None,
    intrinsics: Intrinsics = None,
    detector: Model = None,
) -> None:
    """Score recordings, to results.json and report.html. Exits 3 on a regression."""
    from scene_graph_ros.cli.evaluate import Evaluation, tables_to

    settings = settings_of(config, changes, camera, intrinsics, detector)
    if table:
        return tables_to(table, recording, out, settings)
    if recording is None:
        raise InputError('give a recording, a folder of them, or --table')
    evaluation = Evaluation(recording, truth, out, scheduler, workers)
    raise typer.Exit(evaluation.report(settings, against, tolerance or ()))


@app.command()
def bench(
    parts: Annotated[
        list[str] | None, Argument(help='See docs/evaluation.md; by default, every feature.')
    ] = None,
    recording: Annotated[
        Path | None, Option('--input', help='A recording, in place of a simulated one.')
    ] = None,
    minutes: Annotated[float, Option(min=0.5, help='How long the part soak runs.')] = 30,
    config: ConfigFile = None,
    changes: Changes = None,
) -> None:
    """Time each feature through Python, the command line and ROS, and beside its peers."""
    from scene_graph_ros.cli.bench import measure

    for line in measure(parts or [], recording, minutes, settings_of(config, changes)):
        print(line, flush=True)
