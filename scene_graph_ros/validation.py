"""Checking users' data against a pydantic model, with one clear line for the first fault."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from scene_graph_ros.errors import InputError, unknown

_Model = TypeVar('_Model', bound=BaseModel)
_SURROGATE = re.compile('[\ud800-\udfff]')


class Record(BaseModel):
    """A model whose keys may be written in any letter case."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)  # a command uses few of them

    @model_validator(mode='before')
    @classmethod
    def _fold_keys(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        if data.keys() <= (names := _field_names(cls)):
            return dict(data)
        fields = {name.lower(): name for name in names}
        spellings: dict[Any, Any] = {}
        for key in data:
            first = spellings.setdefault(fields.get(str(key).strip().lower(), key), key)
            if first is not key:
                raise ValueError(f'the key {first!r} is given twice, also as {key!r}; keep one')
        data = {name: data[key] for name, key in spellings.items()}
        for key in data if cls.model_config.get('extra') == 'forbid' else ():
            if key not in cls.model_fields:
                raise ValueError(unknown('key', str(key), cls.model_fields))
        return data


@cache
def _field_names(model: type[BaseModel]) -> frozenset[str]:
    return frozenset(model.model_fields)


def validated(model: type[_Model], data: Any) -> _Model:
    """`data` as a `model`, or an InputError that says where it is wrong."""
    _check_unicode(data)
    try:
        return model.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        place = '.'.join(map(str, fault['loc']))
        problem = fault['msg'].removeprefix('Value error, ')
        if fault['type'] not in ('missing', 'value_error'):
            problem += f', not {fault["input"]!r:.60}'
        raise InputError(f'{place}: {problem}' if place else problem) from error


def _check_unicode(data: Any) -> None:
    """JSON's escapes can spell half a character, which no terminal, message or model takes."""
    waiting, seen = [data], set()
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            if not value.isascii() and _SURROGATE.search(value):
                raise InputError(f'{value!r:.60} has a broken character; type that text again')
        elif isinstance(value, (dict, list, tuple)) and id(value) not in seen:
            seen.add(id(value))
            waiting += [*value, *value.values()] if isinstance(value, dict) else value
