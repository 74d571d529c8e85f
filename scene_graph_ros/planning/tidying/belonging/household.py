"""A household's rules and examples for tidying."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field

from scene_graph_ros.files import PathLike, read_yaml, reading
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.parsing import parse_yaml
from scene_graph_ros.validation import Record, validated

MOST, LONGEST = 1000, 2000  # entries of each kind, and characters in one


def _pairs(given: Any) -> Any:
    """Accept a mapping that is written as a list of pairs, or of one-entry mappings."""
    if not isinstance(given, list | Mapping):
        return given or {}
    entries = given if isinstance(given, list) else [given]
    parts = (one.items() if isinstance(one, Mapping) else [one] for one in entries)
    pairs = [pair for part in parts for pair in part]
    if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
        raise ValueError('write each as "thing: place"')
    places: dict[str, Any] = {}
    for thing, place in pairs:
        if places.setdefault(plain(str(thing)), place) != place:
            raise ValueError(f'{thing!r} is given twice, with two places; keep one')
    return {str(thing): place for thing, place in pairs}


_Places = Annotated[dict[str, str], BeforeValidator(_pairs), Field(max_length=MOST)]
_Names = Annotated[
    list[str],
    BeforeValidator(lambda v: [v] if isinstance(v, str | int) else v or []),
    Field(max_length=MOST),
]


class Household(Record):
    """`rules` hold for a class and all narrower ones. `examples` also reach things like them."""

    model_config = ConfigDict(
        extra='forbid',
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        str_max_length=LONGEST,
    )

    rules: _Places = {}
    examples: _Places = {}
    leave: _Names = []

    @classmethod
    def parse(cls, text: str) -> 'Household':
        with reading('the household'):
            return validated(cls, parse_yaml(text) or {})

    @classmethod
    def load(cls, source: 'PathLike | Mapping[str, Any] | Household') -> 'Household':
        """Read a YAML file, or take its parsed content. An empty path gives no rules."""
        if isinstance(source, Mapping | Household) or not source:
            return validated(cls, source or {})
        with reading(source):
            return validated(cls, read_yaml(source) or {})
