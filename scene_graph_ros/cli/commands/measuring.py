"""The commands that measure: eval and bench."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from scene_graph_ros.cli.options import Mapping, Out, Overwrite, Settings, with_options
from scene_graph_ros.errors import InputError

app = typer.Typer()


@app.command('eval')
@with_options
def evaluate(
    options: Mapping,
    recording: Annotated[
        Path | None, Argument(metavar='INPUT', help='A recording, or a folder of them.')
    ] = None,
    out: Out = Path('out/eval'),
    overwrite: Overwrite = False,
    truth: Annotated[
        Path | None, Option(help='Its true graph; by default NAME.truth.json beside it.')
    ] = None,
    against: Annotated[
        Path | None, Option(help="An earlier run's folder, or YAML settings, to compare with.")
    ] = None,
    tolerance: Annotated[
        list[str] | None,
        Option(metavar='[METRIC=]LOSS', help='Loss allowed by --against; by default 0.05.'),
    ] = None,
    scheduler: Annotated[str, Option(help='A Dask scheduler, such as tcp://host:8786.')] = '',
    workers: Annotated[
        int, Option(min=0, help='Local processes; 0 picks one for every two cores.')
    ] = 0,
    table: Annotated[
        list[str] | None, Option(help='Compute a table of the benchmarks, such as rooms.')
    ] = None,
) -> None:
    """Score recordings. Writes results.json and report.html, and exits 3 on a regression."""
    from scene_graph_ros.cli.jobs.evaluate import Evaluation, tables_to

    config = options.load()
    output = options.output(out, overwrite, config)
    if table:
        return tables_to(table, recording, output, config)
    if recording is None:
        raise InputError('give a recording, a folder of them, or --table')
    evaluation = Evaluation(recording, truth, output, scheduler, workers)
    raise typer.Exit(evaluation.report(config, against, tolerance or ()))


@app.command()
@with_options
def bench(
    options: Settings,
    parts: Annotated[
        list[str] | None, Argument(help='See docs/evaluation.md; by default, every feature.')
    ] = None,
    recording: Annotated[
        Path | None, Option('--input', help='A recording, in place of a simulated one.')
    ] = None,
    minutes: Annotated[float, Option(min=0.5, help='Duration of the soak part.')] = 30,
) -> None:
    """Time the features. Runs each through Python, the command line or ROS."""
    from scene_graph_ros.cli.jobs.bench import measure

    for line in measure(parts or [], recording, minutes, options.load()):
        print(line, flush=True)
