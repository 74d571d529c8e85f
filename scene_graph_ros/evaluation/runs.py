"""Scoring many recordings, side by side on Dask, and keeping each result as it comes."""

import hashlib
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from scene_graph_ros import __version__, extras
from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, first_line, log
from scene_graph_ros.evaluation.scoring import Result, scored
from scene_graph_ros.files import atomic_write, make_folder, read_json, reading
from scene_graph_ros.nets.device import cores
from scene_graph_ros.sensors.recordings.recording import fingerprint, recordings_in
from scene_graph_ros.validation import validated

RESULTS = 'results.json'
CONNECTING = 15  # seconds


class Run(BaseModel):
    """The contents of results.json."""

    format: Literal['scene_graph_evaluation'] = 'scene_graph_evaluation'
    version: Literal[1] = 1
    settings: dict[str, Any] = {}
    recordings: list[Result]

    @property
    def figures(self) -> dict[str, dict[str, float]]:
        return {result.name: result.figures for result in self.recordings}

    def save(self, path: Path) -> None:
        """Write results.json, leaving out the pictures and the graphs."""
        heavy = {'recordings': {'__all__': {'pictures', 'graphs'}}}
        path.write_text(self.model_dump_json(indent=1, exclude=heavy), 'utf-8')

    @classmethod
    def load(cls, path: Path) -> 'Run':
        """Read results.json, given the file or its folder."""
        with reading(path := path / RESULTS if path.is_dir() else path):
            return validated(cls, read_json(path))


class ScoringJob(NamedTuple):
    """The arguments of `scored`."""

    name: str
    path: Path
    truth: Path | None
    config: Config

    def file(self, folder: Path) -> Path:
        """The file that caches this job's result. Its name changes with any input of the job."""
        named = (str(value) for value, _ in self.config.settings().values())
        files = [self.path, self.truth, *(Path(v).expanduser() for v in named if _is_file(v))]
        marks = [__version__, self.name, self.config, *(fingerprint(f) for f in files if f)]
        return folder / f'{hashlib.sha256(repr(marks).encode()).hexdigest()[:20]}.result'


def _is_file(setting: str) -> bool:
    """Whether a setting names an input, such as weights. The node's data folder is not one."""
    return (
        bool(setting)
        and setting != Config().node.data_dir
        and os.path.exists(os.path.expanduser(setting))
    )


def jobs_in(path: Path, truth: Path | None, config: Config) -> list[ScoringJob]:
    """A job for each recording. Its true graph is `truth`, or else `NAME.truth.json` beside it."""
    paths = [one.absolute() for one in recordings_in(path)]
    if truth and paths[1:]:
        raise InputError(
            '--truth is for one recording; for several, put NAME.truth.json beside each'
        )
    jobs = []
    for one in paths:
        beside = (one.with_name(f'{stem}.truth.json') for stem in (one.name, one.stem))
        found = truth.absolute() if truth else next(filter(Path.exists, beside), None)
        jobs.append(ScoringJob(one.name or one.resolve().name, one, found, config))
    return jobs


def results(
    jobs: Sequence[ScoringJob], folder: Path, scheduler: str, workers: int
) -> Iterator[tuple[ScoringJob, Result, bool]]:
    """Score each job, and yield it with its result and whether that was cached in `folder`.

    Results come as they are ready. Failures are not cached.
    """
    make_folder(folder)
    waiting = []
    for job in jobs:
        with suppress(OSError, ValueError):
            yield job, Result.model_validate_json(job.file(folder).read_bytes()), True
            continue
        waiting.append(job)
    if scheduler or workers > 1:
        extras.require('dask', '--scheduler' if scheduler else '--workers')
    elif not workers and len(waiting) > 1 and not extras.is_installed('dask'):
        log.warning(f'scoring one at a time; scoring in parallel needs {extras.remedy("dask")}')
        workers = 1
    workers = min(workers or max(cores() // 2, 2), len(waiting))
    alone = not waiting or (workers == 1 and not scheduler)
    for job, result in (
        ((j, scored(*j)) for j in waiting) if alone else _on_dask(waiting, scheduler, workers)
    ):
        if not result.error:
            with atomic_write(job.file(folder)) as file:
                file.write(result.model_dump_json().encode())
        yield job, result, False


def _on_dask(
    jobs: Sequence[ScoringJob], scheduler: str, workers: int
) -> Iterator[tuple[ScoringJob, Result]]:
    from distributed import Client, LocalCluster, as_completed

    with ExitStack() as stack:
        cluster = scheduler or stack.enter_context(
            LocalCluster(
                n_workers=workers, threads_per_worker=1, host='127.0.0.1', dashboard_address=None,
                memory_limit=None, silence_logs=logging.ERROR,
                scheduler_kwargs={'dashboard_address': '127.0.0.1:0'},
            )
        )  # fmt: skip
        try:
            client = stack.enter_context(Client(cluster, timeout=CONNECTING, set_as_default=False))
            client.wait_for_workers(1, timeout=4 * CONNECTING)
        except (OSError, ValueError, TimeoutError) as error:
            raise InputError(
                f'cannot use the scheduler {scheduler} ({first_line(error)})'
            ) from error
        futures = {client.submit(scored, *job, pure=False): job for job in jobs}
        for future in as_completed(futures, loop=client.loop):
            job = futures[future]
            try:
                yield job, future.result()
            except Exception as error:  # it killed each worker that tried it, or the cluster went
                yield job, Result(name=job.name, error=f'its worker was lost: {first_line(error)}')
