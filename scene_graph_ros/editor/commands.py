"""What the page may ask of a session."""

from typing import Any, Literal

from pydantic import ConfigDict, Field

from scene_graph_ros.editor.session import Session
from scene_graph_ros.errors import InputError
from scene_graph_ros.planning.edits import Aim
from scene_graph_ros.validation import Record


class PageCommand(Record):
    """A page that hears no answer sends a command again, with the same `key`."""

    model_config = ConfigDict(extra='forbid')

    key: str = Field(min_length=1, max_length=64)
    name: Literal[
        'edit', 'place', 'correct', 'undo', 'redo', 'cancel', 'tidy', 'accept', 'reject', 'send',
        'withdraw',
    ]  # fmt: skip
    edit: str | dict[str, Any] = ''
    correction: dict[str, Any] = {}
    subject: int | None = None
    holder: int | None = None
    at: Aim | None = None

    def run(self, session: Session) -> str:
        match self.name:
            case 'edit':
                return session.edit(self.edit)
            case 'correct':
                return session.correct(self.correction)
            case 'place':
                return session.place(self._id('subject'), self._id('holder'), self.at)
            case 'accept' | 'reject':
                return getattr(session, self.name)(self._id('subject'))
        return getattr(session, self.name)()

    def _id(self, field: str) -> int:
        if (given := getattr(self, field)) is None:
            raise InputError(f'{self.name} needs a {field}')
        return given
