"""The errors that users see, and the wording that they share."""

import logging
from collections.abc import Iterable
from difflib import get_close_matches

log = logging.getLogger('scene_graph_ros')


class InputError(ValueError):
    """Something the user supplied cannot be used. The message says what to do, in one line."""


class SetupError(InputError):
    """An input is wrong in a way that every later message will repeat, so skipping is no use."""


class Infeasible(InputError):
    """No room obeys the edits. `edits` describes a set of them that cannot all hold."""

    def __init__(self, message: str, edits: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.edits = list(edits)


def unknown(kind: str, name: str, valid: Iterable[str]) -> str:
    """Say that `name` is not a valid `kind`, and offer the nearest name that is."""
    nearest = get_close_matches(name, list(valid), n=1, cutoff=0)
    return f'unknown {kind} {name!r}' + (f'; did you mean {nearest[0]!r}?' if nearest else '')


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit inside one of ours."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)[:200]
