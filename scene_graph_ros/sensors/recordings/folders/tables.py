"""Text files of numbers."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from scene_graph_ros.errors import InputError
from scene_graph_ros.limits import MAX_TEXT_BYTES, check_limit

_FIELD = re.compile(r'[^\s,;"\[\]]+')


def lines_of(path: Path) -> Iterator[tuple[int, str]]:
    """The number and the text of each line that is neither blank nor a comment."""
    check_limit(path.stat().st_size, MAX_TEXT_BYTES, 'bytes of text')
    for number, line in enumerate(path.read_text('utf-8-sig').splitlines(), start=1):
        if _FIELD.search(line) and not line.lstrip().startswith('#'):
            yield number, line.strip()


def fields_of(line: str) -> list[str]:
    return _FIELD.findall(line.partition('#')[0])


def numbers_of(fields: Sequence[str]) -> list[float]:
    """The fields as numbers; empty if any of them is not one."""
    try:
        return [float(field) for field in fields]
    except ValueError:
        return []


def wrong_line(number: int, line: str, layout: str) -> InputError:
    return InputError(f'line {number} should be "{layout}", not {line[:60]!r}')


def read_table(path: Path, names: Sequence[str]) -> list[list[float]]:
    """These columns, from a file that has just them, or that names its own above its first row."""
    rows, columns = list[list[float]](), list(names)
    for number, line in lines_of(path):
        fields = fields_of(line)
        if not rows and set(names) <= set(heading := [field.lower() for field in fields]):
            columns = heading
            continue
        values = dict(zip(columns, fields, strict=False))
        row = numbers_of([values.get(name, '') for name in names])
        if not row or len(fields) > len(columns) or not math.isfinite(row[0]):
            raise wrong_line(number, line, ' '.join(columns))
        rows.append(row)
    return rows


def read_lens(path: Path) -> tuple[float, ...]:
    """fx, fy, cx, cy: from those four numbers, which may be named, or from a camera matrix."""
    text = ' '.join(line.partition('#')[0] for _, line in lines_of(path)).lower()
    fields, names = fields_of(re.sub('[=:]', ' ', text)), ('fx', 'fy', 'cx', 'cy')
    if len(fields) == 8 and set(names) in (set(fields[::2]), set(fields[:4])):
        words = [field for field in fields if field in names]
        named = dict(zip(words, [field for field in fields if field not in names], strict=True))
        fields = [named[name] for name in names]
    lens = numbers_of(fields)
    if (row := {9: 3, 12: 4, 16: 4}.get(len(lens))) and lens[2 * row :][:3] == [0, 0, 1]:
        lens = [lens[0], lens[row + 1], lens[2], lens[row + 2]]
    if len(lens) != 4 or not all(map(math.isfinite, lens)) or min(lens[:2]) <= 0:
        raise InputError('it should hold "fx fy cx cy" in pixels, or a 3x3 camera matrix')
    return tuple(lens)
