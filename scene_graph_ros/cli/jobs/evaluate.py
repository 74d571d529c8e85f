"""`scene-graph eval`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scene_graph_ros.cli.output import Job, Output
from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.evaluation.metrics import differences, tolerances
from scene_graph_ros.evaluation.runs import RESULTS, Run, jobs_in, results
from scene_graph_ros.graph.formats import read_graph
from scene_graph_ros.report.evaluation import evaluation_page

FAILED, REGRESSED = 1, 3  # exit statuses; 2 is a wrong command line


@dataclass(frozen=True)
class Evaluation:
    """The recordings, where their results go, and who works on them."""

    path: Path
    truth: Path | None
    out: Output
    scheduler: str
    workers: int

    def report(self, config: Config, against: Path | None, allowed: Sequence[str]) -> int:
        """Write the results and their page, and give the exit status."""
        limits, out = tolerances(allowed), self.out.folder
        if allowed and not against:
            raise InputError('--tolerance goes with --against')
        if self.truth:
            read_graph(self.truth)  # refuse a bad one before the work
        inputs = self.truth, against / RESULTS if against and against.is_dir() else against
        with self.out.draft(Job('eval', (RESULTS, 'report.html'), self.path, inputs)) as draft:
            before = self._earlier(against)
            run = self._run(config)
            changes = list(differences(before.figures, run.figures, limits)) if before else []
            run.save(draft / RESULTS)
            page = evaluation_page(run, changes, self.path.resolve().name)
            (draft / 'report.html').write_text(page, 'utf-8', 'replace')
        for change in (regressions := [one for one in changes if one.regressed]):
            print(f'Regression: {change}')
        if before and not regressions:
            print(f'No regression in {sum(one.metric in limits for one in changes)} figures')
        print(f'Report: {(out / "report.html").resolve()}')
        return FAILED if any(r.error for r in run.recordings) else REGRESSED * bool(regressions)

    def _earlier(self, against: Path | None) -> Run | None:
        if against is None:
            return None
        if against.suffix.lower() in ('.yaml', '.yml'):
            print(f'With {against}:')
            run = self._run(Config.load(against))
            print('With these settings:')
        else:
            run = Run.load(against)
        if not any(run.figures.values()):
            raise InputError(f'{against} gave no figures to compare with')
        return run

    def _run(self, config: Config) -> Run:
        jobs, done = jobs_in(self.path, self.truth, config), {}
        for job, result, kept in results(
            jobs, self.out.folder / 'recordings', self.scheduler, self.workers
        ):
            figures = ', '.join(f'{name} {value:.3g}' for name, value in result.figures.items())
            state = (
                f' failed: {result.error}'
                if result.error
                else f'{" (done before)" * kept}: {figures}'
            )
            print(f'{job.name}{state}', flush=True)
            done[job.name] = result
        return Run(settings=config.model_dump(), recordings=[done[job.name] for job in jobs])


def tables_to(texts: Sequence[str], data: Path | None, out: Output, config: Config) -> None:
    """Print each table, and keep it as NAME.txt."""
    from scene_graph_ros.research.tables.named import Tables  # which loads torch

    tables = Tables(data, out.folder, config)
    jobs = {name: Job('eval --table', [f'{name}.txt'], data) for name in map(tables.named, texts)}
    for job in jobs.values():
        out.check(job)
    for name, job in jobs.items():
        with out.draft(job) as draft, (draft / job.names[0]).open('wb') as file:
            for line in tables.lines(name):
                print(line, flush=True)
                file.write(f'{line}\n'.encode(errors='replace'))
