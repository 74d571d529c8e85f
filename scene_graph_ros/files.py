"""Reading users' text files, and writing so that a crash never leaves half a file."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import yaml

from scene_graph_ros.errors import InputError, first_line
from scene_graph_ros.limits import MAX_TEXT_BYTES, check_limit

PathLike = str | os.PathLike[str]


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Name `path` in any error that comes of reading it."""
    try:
        yield
    except OSError as error:
        raise InputError(f'cannot read {path}: {error.strerror}; check the path') from error
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f'{path}: {" ".join(str(error).split())[:400]}') from error


def read_json(path: PathLike) -> Any:
    """Parse a JSON file. Call it inside `reading`."""
    try:
        return json.loads(_read_bytes(path))
    except json.JSONDecodeError as error:
        raise InputError(f'not valid JSON ({first_line(error)}); fix or save it again') from error


def read_yaml(path: PathLike) -> Any:
    """Parse a YAML file. Call it inside `reading`."""
    return yaml.safe_load(_read_bytes(path))


def _read_bytes(path: PathLike) -> bytes:
    check_limit(Path(path).stat().st_size, MAX_TEXT_BYTES, 'bytes of text')
    return Path(path).read_bytes()


@contextmanager
def atomic_write(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file that replaces `path` only once all of it is on the disk."""
    target = Path(path).resolve()
    draft = target.with_name(f'.{target.name}.{uuid.uuid4().hex[:8]}.partial')
    try:
        with draft.open('wb') as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f'cannot write {path}: {error.strerror}') from error
    finally:
        if draft.exists():
            draft.unlink()


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Give a scratch folder whose files move into `path` only if all of them were written."""
    target = path.resolve()
    existing = next(folder for folder in (target, *target.parents) if folder.exists())
    draft = existing / f'.{target.name}.{uuid.uuid4().hex[:8]}.partial'
    try:
        draft.mkdir()
        yield draft
        target.mkdir(parents=True, exist_ok=True)
        for file in sorted(draft.iterdir()):
            if file.is_dir():
                (target / file.name).mkdir(exist_ok=True)
            for part in sorted(file.iterdir()) if file.is_dir() else [file]:
                part.replace(target / part.relative_to(draft))
    except OSError as error:
        raise InputError(f'cannot write to {path}: {error.strerror}; use another folder') from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
