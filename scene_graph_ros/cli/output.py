"""The one rule for what a command may replace.

A job may replace its own untouched output. Anything else takes `--overwrite`, and an input is
never replaced. A hidden record in each output folder says which job wrote each file.
"""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from scene_graph_ros.errors import InputError
from scene_graph_ros.files import draft_in, locked
from scene_graph_ros.written import BLOCK, RECORD, Written, digest, read_record, write_record


@dataclass(frozen=True)
class Job:
    """A command and its main input. Other options and settings do not make it another job.

    `names` are the files that it may write, and `inputs` are what it reads besides its `source`. If
    `recorded` is set, the source is a recording or a picture, and replacing it with another one at
    the same path does make another job.
    """

    command: str
    names: Sequence[str]
    source: Path | None = None
    inputs: Sequence[Path | None] = ()
    recorded: bool = False


@dataclass(frozen=True)
class Output:
    """A command's `--out` and `--overwrite`. `settings` lists files that must not be replaced."""

    folder: Path
    overwrite: bool = False
    settings: Sequence[Path] = ()

    def __post_init__(self) -> None:
        if '..' in self.folder.parts:  # new/../old is old, although it cannot be opened yet
            object.__setattr__(self, 'folder', Path(os.path.realpath(self.folder)))

    def check(self, job: Job) -> None:
        """Refuse a job that would replace what it may not."""
        with self._explained():
            self._check(job, self._identity(job), job.names)

    @contextmanager
    def draft(self, job: Job) -> Iterator[Path]:
        """Check the job, and give a folder whose files become the output if all goes well."""
        self.check(job)
        identity = self._identity(job)
        with self._explained(), self._made(), draft_in(self.folder, Path.mkdir) as draft:
            yield draft
            names = [str(file.relative_to(draft)) for file in draft.rglob('*') if file.is_file()]
            with locked(self.folder):
                self._check(job, identity, names)  # the folder may have changed meanwhile
                stale = [name for name in job.names if name not in names and self._writers(name)]
                self._record(identity, draft, names)
                for name in names:
                    (target := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                    with suppress(OSError):  # there is no old file, or no modes
                        shutil.copymode(target, draft / name)
                    (draft / name).replace(target)
                for name in stale:
                    (self.folder / name).unlink()

    @contextmanager
    def in_place(self, job: Job) -> Iterator[None]:
        """Like `draft`, for a job that writes its own files atomically."""
        self.check(job)
        identity = self._identity(job)
        yield
        if names := [name for name in job.names if (self.folder / name).is_file()]:
            with self._explained(), locked(self.folder):
                self._record(identity, self.folder, names)

    def _check(self, job: Job, identity: tuple[str, str, str], names: Iterable[str]) -> None:
        inputs = [one for one in (job.source, *job.inputs, *self.settings) if one and one.exists()]
        known = {entry.name for entry in read_record(self.folder)}
        taken = {name: path for name in names if os.path.lexists(path := self.folder / name)}
        for name, path in taken.items():
            if path.exists() and not path.is_file():
                raise InputError(f'{path} is in the way, and is not a file; give another --out')
            # What we did not write, in a recording's folder, is part of the recording.
            around = () if name in known else Path(os.path.realpath(path)).parents
            for one in inputs:
                if any(place.exists() and place.samefile(one) for place in (path, *around)):
                    what = f'{path}, in the input {one}' if one.is_dir() else f'the input {one}'
                    raise InputError(f'--out would replace {what}; give another --out')
        for name, path in () if self.overwrite else taken.items():
            if identity not in (jobs := [entry.job for entry in self._writers(name)]):
                if not jobs:
                    why = 'has been changed' if name in known else 'is already there'
                elif jobs[-1][:2] == identity[:2]:
                    why = f'was made from an earlier {job.source}'
                else:
                    command, source, _ = jobs[-1]
                    source = source and os.path.normpath(self.folder.resolve() / source)
                    why = f'is from another job ({f"{command} {source}".strip()})'
                raise InputError(f'{path} {why}; give another --out, or --overwrite to replace it')

    def _identity(self, job: Job) -> tuple[str, str, str]:
        if job.source is None:
            return job.command, '', ''
        source = Path(os.path.realpath(job.source))
        relative = os.path.relpath(source, os.path.realpath(self.folder))
        return job.command, relative, self._sample(source) if job.recorded else ''

    def _sample(self, source: Path) -> str:
        """A digest of a recording's largest file, which editing its metadata does not change."""
        with suppress(OSError, ValueError):  # its reader will say what is wrong with it
            files = [source] if source.is_file() else [*source.glob('*'), *source.glob('*/*')]
            folders = {file.parent for file in files}
            ours = {one / entry.name for one in folders for entry in read_record(one)}
            sizes = (
                (file.stat().st_size, file)
                for file in files
                if file.is_file() and file.name != RECORD and (file == source or file not in ours)
                if file.parent.suffix != '.partial'
            )
            size, largest = max(sizes)
            with largest.open('rb') as file:
                return hashlib.sha256(b'%d %b' % (size, file.read(BLOCK))).hexdigest()
        return ''

    def _writers(self, name: str) -> list[Written]:
        """The record's entries for this file whose digest still matches it."""
        path, entries = (
            self.folder / name,
            [one for one in read_record(self.folder) if one.name == name],
        )
        now = digest(path) if entries and path.is_file() and not path.is_symlink() else ''
        return [entry for entry in entries if entry.sha256 == now]

    def _record(self, identity: tuple[str, str, str], folder: Path, names: Sequence[str]) -> None:
        """Record the new files. The old ones stay listed, in case we are killed before the move."""
        kept = [entry for entry in read_record(self.folder) if entry.name not in names]
        kept += [entry for name in names for entry in self._writers(name)]
        kept += [Written(name=name, sha256=digest(folder / name), job=identity) for name in names]
        write_record(self.folder, kept)

    @contextmanager
    def _made(self) -> Iterator[None]:
        """Make the folder, and take it away again if the job leaves nothing in it."""
        new = [one for one in (self.folder, *self.folder.parents) if not one.exists()]
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            yield
        finally:
            with suppress(OSError):
                for folder in new:
                    folder.rmdir()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            ours = self.folder.absolute()
            place = Path(str(error.filename or ours)).absolute()
            if not (place.is_relative_to(ours) or ours.is_relative_to(place)):
                raise InputError(f'cannot use {error.filename}: {error.strerror}') from error
            raise InputError(
                f'cannot write to {self.folder}: {error.strerror}; use another folder'
            ) from error
